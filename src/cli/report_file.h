/* A report replaces an earlier report, and never another file of the user's. */
#pragma once

#include "cli/report.h"

/* Whether a file that starts with `start` is an earlier report of this kind. */
typedef bool (*CkReportRecogniser)(const char *start);

bool ck_report_is_html(const char *start);

/* Fails if there is a file at `path` that is neither empty nor an earlier report. */
bool ck_report_check_replaceable(const char *path, CkReportRecogniser is_report, GError **error);

/* The same, and that a report can be saved there. `path` may be NULL. Changes nothing. */
bool ck_report_check_path(const char *path, CkReportRecogniser is_report, GError **error);

/* Replaces the file at `path` whole, and says so. */
typedef void (*CkReportWriter)(const CkReport *report, FILE *stream);
bool ck_report_save(const CkReport *report, CkReportWriter writer, const char *path,
                    GError **error);
