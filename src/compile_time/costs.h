/* Where compile time went, in one trace or in many. */
#pragma once

#include "compile_time/ranking.h"

/* Each ranking divides time in its own way, so they overlap and must not be added up. */
typedef enum {
    CK_RANK_FILES,          /* self and total time are both the compile time */
    CK_RANK_PHASES,         /* self times add up to the compile time */
    CK_RANK_FAMILIES,       /* self times add up to the template time */
    CK_RANK_INSTANTIATIONS, /* these too */
    CK_RANK_HEADERS,
    CK_RANK_COUNT,
} CkRankKind;

/* Beyond this, the cheaper half of the single instantiations is forgotten. */
#define CK_COSTS_MAX_INSTANTIATION_BYTES ((size_t)256 * 1024 * 1024)

typedef struct {
    CkRanking rankings[CK_RANK_COUNT];
    bool forgot_instantiations;
    int64_t shortest_event_us; /* which hints at the granularity; negative when unknown */
} CkCosts;

CkCosts *ck_costs_new(void);
void ck_costs_free(CkCosts *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkCosts, ck_costs_free)

void ck_costs_add(CkCosts *costs, const CkCosts *from, CkPass pass);
void ck_costs_note_event(CkCosts *costs, int64_t duration_us);
/* Renames the headers below `root` (absolute) to their paths from there, which hold wherever the
 * checkout lies. */
void ck_costs_name_headers_from(CkCosts *costs, const char *root);

/* `count` traces, with their compile time in `total_us` and their `template_us`. */
CkCost ck_costs_sum(const CkCosts *costs, CkPass pass);

/* Parts that add up to the compile time. */
typedef enum {
    CK_STAGE_TEMPLATES,
    CK_STAGE_PARSING, /* the rest of the front end */
    CK_STAGE_OPTIMISATION,
    CK_STAGE_CODE_GENERATION,
    CK_STAGE_OTHER,
    CK_STAGE_COUNT,
} CkCompileStage;

void ck_costs_by_stage(const CkCosts *costs, CkPass pass, uint64_t stage_us[CK_STAGE_COUNT]);
