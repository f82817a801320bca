/* The report of `ck rocprof compare`, for people. */
#pragma once

#include "cmd/profile/view.h"
#include "profile/comparison.h"

/* A web page draws both profiles' times on one scale, which a terminal's bars cannot. */
CkReport *ck_rocprof_compare_report(const CkRocprofView *view, const CkComparison *comparison,
                                    bool for_page);
