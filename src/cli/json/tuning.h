/* What `ck tune run` and `ck tune status` print with --json. */
#pragma once

#include "tune/run/control.h"

/* `merge` may be NULL. */
void ck_json_print_tuning(const CkTuningProgress *progress, CkTuningState state, size_t log_lines,
                          const CkMergeSummary *merge);
