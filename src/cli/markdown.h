/* Renders a report as GitHub's Markdown. No text from the report becomes markup. */
#pragma once

#include "cli/report.h"

void ck_report_write_markdown(const CkReport *report, FILE *stream);
