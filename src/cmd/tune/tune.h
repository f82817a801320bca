/* The commands that run a tuning, and what they share. */
#pragma once

#include "cli/context.h"
#include "cli/report.h"
#include "tune/run/control.h"

extern const CkCommand ck_tune_config, ck_tune_image, ck_tune_run, ck_tune_status, ck_tune_cancel;

/* Reads the options of `ck tune run`. A command line that names no image and no Tensile starts
 * from those that the tuning stored. */
CkTuningOptions *ck_tune_read_options(CkContext *context, const CkTuning *tuning, GError **error);

/* Merges what the options allow and reports how the tuning ended. Fails unless every task is done.
 */
bool ck_tune_conclude(CkTuningProgress *progress, const CkTuningOptions *options, bool json,
                      GError **error);

/* Live lines on a terminal; elsewhere a message when another task has finished. */
void ck_tune_status_show(CkTuningProgress *progress);
/* Each failed task, with the last `log_lines` of its log. */
void ck_tune_status_report_failures(const CkTuningProgress *progress, size_t log_lines,
                                    CkReport *report);
void ck_tune_status_report(const CkTuningProgress *progress, const CkTuningStatus *status,
                           size_t log_lines, CkReport *report);

enum {
    CK_TUNE_LOG_LINES = 10
};
