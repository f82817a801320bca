/* The costs of an earlier build, and whether today's can be compared with them. */
#pragma once

#include "base/error.h"
#include "compile_time/costs.h"

/* Of the JSON that `ck build-analysis` prints. */
#define CK_COSTS_FORMAT 1
extern const char *const ck_ranking_keys[CK_RANK_COUNT];

typedef struct {
    CkCosts *costs;
    int64_t granularity_us; /* negative when unknown */
} CkCostsBaseline;

void ck_costs_baseline_free(CkCostsBaseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkCostsBaseline, ck_costs_baseline_free)

/* From a folder of time traces, or from that JSON, less its single instantiations. `root` is the
 * project's, or NULL. Fails if a trace was left out of it. */
CkCostsBaseline *ck_costs_baseline_read(const char *root, const char *path, CkPass pass,
                                        GError **error);

/* For use before a build, which may take hours. */
bool ck_costs_baseline_check_granularity(const CkCostsBaseline *baseline, int64_t granularity_us,
                                         GError **error);
/* Fails where a difference would come from how `costs` was gathered from `files`
 * (CkTimeTraceFile), and not from the code. */
bool ck_costs_baseline_check_alike(const CkCostsBaseline *baseline, const CkCosts *costs,
                                   const GPtrArray *files, CkPass pass, GError **error);
