/* The part of `ck build-analysis` that makes the traces of a target. */
#pragma once

#include "base/fd.h"
#include "cli/context.h"
#include "cmd/compile_time/report.h"

/* Configures and builds, describes the build in `view`, and returns its traces (CkTraceFile).
 * They stay as they are until `*lock` is closed. */
GPtrArray *ck_analysis_build(CkContext *context, CkAnalysisView *view, CkFd *lock, GError **error);
