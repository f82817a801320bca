/* How the reports that compare two sides show them. */
#pragma once

#include "cli/report.h"
#include "stats/verdict.h"

extern const char *const ck_side_titles[2];

CkTone ck_verdict_tone(CkVerdict verdict);
