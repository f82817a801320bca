#include "compile_time/costs.h"

#include "base/path.h"

CkCosts *ck_costs_new(void)
{
    CkCosts *costs = g_new0(CkCosts, 1);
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

void ck_costs_add(CkCosts *costs, const CkCosts *from)
{
    for (CkRankKind kind = 0; kind < CK_RANK_COUNT; kind++) {
        for (guint i = 0; i < from->rankings[kind].entries->len; i++) {
            const CkRanked *entry = from->rankings[kind].entries->pdata[i];
            ck_ranking_add(&costs->rankings[kind], entry->name, entry);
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
        ck_ranking_add(&renamed, below ? below : header->name, header);
    }
    ck_ranking_clear(headers);
    *headers = renamed;
}

CkCost ck_costs_sum(const CkCosts *costs, CkPass pass)
{
    return ck_ranking_cost(&costs->rankings[CK_RANK_FILES], pass);
}

static uint64_t phase_us(const CkCosts *costs, CkPass pass, const char *phase)
{
    return ck_ranked_cost(ck_ranking_find(&costs->rankings[CK_RANK_PHASES], phase), pass).total_us;
}

void ck_costs_by_stage(const CkCosts *costs, CkPass pass, uint64_t stage_us[CK_STAGE_COUNT])
{
    const CkCost sum = ck_costs_sum(costs, pass);
    const uint64_t front = phase_us(costs, pass, "Frontend");
    const uint64_t back = phase_us(costs, pass, "Backend");
    const uint64_t machine_code = phase_us(costs, pass, "CodeGenPasses");
    stage_us[CK_STAGE_TEMPLATES] = sum.template_us;
    stage_us[CK_STAGE_PARSING] = front - MIN(front, sum.template_us);
    stage_us[CK_STAGE_OPTIMISATION] = back - MIN(back, machine_code);
    stage_us[CK_STAGE_CODE_GENERATION] = machine_code;
    stage_us[CK_STAGE_OTHER] = sum.total_us;
    for (CkCompileStage stage = 0; stage < CK_STAGE_OTHER; stage++)
        stage_us[CK_STAGE_OTHER] -= MIN(stage_us[stage], stage_us[CK_STAGE_OTHER]);
}
