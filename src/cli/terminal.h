/* Renders a report as aligned text: coloured and fitted on a terminal, plain in a pipe. */
#pragma once

#include "cli/report.h"

void ck_report_print(const CkReport *report, FILE *stream);
