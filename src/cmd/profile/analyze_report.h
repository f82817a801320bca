/* The report of `ck rocprof analyze`, for people. */
#pragma once

#include "cmd/profile/view.h"

/* `for_page` is for an HTML page, which leads with the diagnosis. */
CkReport *ck_rocprof_analyze_report(const CkRocprofView *view, const CkAnalysis *analysis,
                                    bool for_page);
