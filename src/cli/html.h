/* Renders a report as one self-contained page, light or dark as the reader prefers, with charts
 * and sortable tables. No text from the report becomes markup. */
#pragma once

#include "cli/report.h"

/* Near the start of every page, to tell one from a file of the user's. */
#define CK_HTML_SIGNATURE "<meta name=\"generator\" content=\"ck\">"

void ck_report_write_html(const CkReport *report, FILE *stream);
