/* Whether a gtest filter let any case run. gtest passes when none did, so a typo tests nothing.
 * Its output tells, whoever set the filter; for a program that prints none of it, its report does.
 */
#pragma once

#include "base/proc.h"

typedef enum {
    CK_FILTER_UNKNOWN, /* no filter, or no gtest */
    CK_FILTER_RAN_CASES,
    CK_FILTER_IN_OTHER_SHARDS,
    CK_FILTER_MATCHED_NOTHING,
} CkFilterEffect;

typedef struct CkFilterWatch CkFilterWatch;

/* Call before `test` starts. Where a filter shows and no report is asked for, this asks for one in
 * the new folder `report_dir`, unless that is NULL. `test` must outlive the result. */
CkFilterWatch *ck_filter_watch_new(CkProc *test, const char *report_dir);
void ck_filter_watch_free(CkFilterWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkFilterWatch, ck_filter_watch_free)

/* Give it all that the test prints, in pieces of any size. */
void ck_filter_watch_read(CkFilterWatch *watch, const char *bytes, size_t length);

/* Call once the test has ended. After an empty shard it asks the program for its cases. */
CkFilterEffect ck_filter_watch_finish(CkFilterWatch *watch);

/* The filter, or NULL. */
const char *ck_filter_watch_text(const CkFilterWatch *watch);
