/* The costs of an earlier build. */
#pragma once

#include "base/error.h"
#include "compile_time/costs.h"

/* Of the JSON that `ck build-analysis` prints. */
#define CK_COSTS_FORMAT 1
extern const char *const ck_ranking_keys[CK_RANK_COUNT];

/* From a folder of time traces, or from that JSON, less its single instantiations. `root` is the
 * project's, or NULL. */
CkCosts *ck_costs_read_baseline(const char *root, const char *path, CkPass pass, GError **error);
