/* rocprof-compute's long layout: a row for each dispatch and counter, in one file or several. */
#pragma once

#include "profile/read/dispatches.h"

typedef struct CkLongReader CkLongReader;

/* Fills `dispatches`, which is empty, with the counters in the set `wanted`. */
CkLongReader *ck_long_reader_new(CkDispatches *dispatches, GHashTable *wanted);
void ck_long_reader_free(CkLongReader *reader);

void ck_long_reader_header(CkLongReader *reader, CkCsv *csv);
bool ck_long_reader_row(CkLongReader *reader, const CkCsv *csv, GError **error);

/* Sorts the dispatches and numbers them without gaps. Returns how many lack some of the counters.
 */
guint ck_long_reader_finish(CkLongReader *reader);
