/* Whether a task did its work. Older images always exit 0, so its log and files must say so. */
#pragma once

#include "tune/run/task_record.h"

/* Makes `record` that of a success, with its files, or of a failure, with the reason. */
void ck_outcome_check(const CkTuning *tuning, guint task, CkTaskRecord *record);

/* For a failed task whose share of the candidates holds no valid kernel, as Tensile's `message`
 * says. It is done, since another share may hold one. */
void ck_outcome_check_barren(const CkTuning *tuning, guint task, CkTaskRecord *record,
                             const char *message);

/* For a task that is done, whose files a power cut may since have torn. Stores any change. */
bool ck_outcome_check_again(const CkTuning *tuning, guint task, CkTaskRecord *record,
                            GError **error);

/* For a task that the first release called done, with no look at its sizes or speeds. Stores
 * nothing. */
void ck_outcome_check_unchecked(const CkTuning *tuning, guint task, CkTaskRecord *record);

/* For an attempt that is over but recorded no end: it is done if it got that far, and otherwise
 * has failed for `reason`. Stores the result. */
bool ck_outcome_record_lost(const CkTuning *tuning, guint task, CkTaskRecord *record,
                            const char *reason, GError **error);
