#include "compile_time/costs.h"

#include "base/path.h"
#include "compile_time/names.h"

CkCosts *ck_costs_new(void)
{
    CkCosts *costs = g_new0(CkCosts, 1);
    costs->shortest_event_us = -1;
    for (CkRankKind kind = 0; kind < CK_RANK_COUNT; kind++)
        ck_ranking_init(&costs->rankings[kind]);
    return costs;
}

void ck_costs_free(CkCosts *costs)
{
    for (CkRankKind kind = 0; kind < CK_RANK_COUNT; kind++)
        ck_ranking_clear(&costs->rankings[kind]);
    g_free(costs);
}

void ck_costs_note_event(CkCosts *costs, int64_t duration_us)
{
    if (duration_us >= 0 &&
        (costs->shortest_event_us < 0 || duration_us < costs->shortest_event_us))
        costs->shortest_event_us = duration_us;
}

void ck_costs_add(CkCosts *costs, const CkCosts *from, CkPass pass)
{
    ck_costs_note_event(costs, from->shortest_event_us);
    for (CkRankKind kind = 0; kind < CK_RANK_COUNT; kind++) {
        for (guint i = 0; i < from->rankings[kind].entries->len; i++) {
            const CkRanked *entry = from->rankings[kind].entries->pdata[i];
            ck_ranking_add(&costs->rankings[kind], entry->name, entry, pass);
        }
    }
    CkRanking *instantiations = &costs->rankings[CK_RANK_INSTANTIATIONS];
    while (instantiations->bytes > CK_COSTS_MAX_INSTANTIATION_BYTES) {
        ck_ranking_halve(instantiations);
        costs->forgot_instantiations = true;
    }
}

void ck_costs_name_headers_from(CkCosts *costs, const char *root)
{
    CkRanking *headers = &costs->rankings[CK_RANK_HEADERS];
    CkRanking renamed;
    ck_ranking_init(&renamed);
    for (guint i = 0; i < headers->entries->len; i++) {
        const CkRanked *header = headers->entries->pdata[i];
        const char *below = *header->name == '/' ? ck_path_below(header->name, root) : NULL;
        /* A compiler may have used the short name as well. */
        ck_ranking_add(&renamed, below ? below : header->name, header, CK_PASS_BOTH);
    }
    ck_ranking_clear(headers);
    *headers = renamed;
}

CkCost ck_costs_sum(const CkCosts *costs, CkPass pass)
{
    return ck_ranking_cost(&costs->rankings[CK_RANK_FILES], pass);
}

/* The total time of the phases with these names, which end with NULL. */
G_GNUC_NULL_TERMINATED static uint64_t phases_us(const CkCosts *costs, CkPass pass, ...)
{
    uint64_t sum = 0;
    va_list names;
    va_start(names, pass);
    for (const char *name; (name = va_arg(names, const char *));)
        sum +=
            ck_ranked_cost(ck_ranking_find(&costs->rankings[CK_RANK_PHASES], name), pass).total_us;
    va_end(names);
    return sum;
}

static uint64_t less(uint64_t whole, uint64_t part)
{
    return whole - MIN(whole, part);
}

void ck_costs_by_stage(const CkCosts *costs, CkPass pass, uint64_t stage_us[CK_STAGE_COUNT])
{
    const CkCost sum = ck_costs_sum(costs, pass);
    const uint64_t front =
        phases_us(costs, pass, "Frontend", CK_NVCC_FRONT_END, CK_NVCC_HOST_FRONT_END, NULL);
    const uint64_t clang_back = phases_us(costs, pass, "Backend", NULL);
    const uint64_t clang_machine_code = phases_us(costs, pass, "CodeGenPasses", NULL);
    const uint64_t lld_back = phases_us(costs, pass, "LTO", NULL);
    const uint64_t lld_optimiser = phases_us(costs, pass, "opt", NULL);
    stage_us[CK_STAGE_TEMPLATES] = sum.template_us;
    stage_us[CK_STAGE_PARSING] = less(front, sum.template_us);
    stage_us[CK_STAGE_OPTIMISATION] = less(clang_back, clang_machine_code) + lld_optimiser +
                                      phases_us(costs, pass, "NVVM Optimizer", NULL);
    stage_us[CK_STAGE_CODE_GENERATION] =
        clang_machine_code + less(lld_back, lld_optimiser) +
        phases_us(costs, pass, "NVVM CodeGen", CK_NVCC_PTXAS, NULL);
    stage_us[CK_STAGE_OTHER] = sum.total_us;
    for (CkCompileStage stage = 0; stage < CK_STAGE_OTHER; stage++)
        stage_us[CK_STAGE_OTHER] = less(stage_us[CK_STAGE_OTHER], stage_us[stage]);
}
