/* What is settled before ninja starts: whether ck can schedule the tree, and the limits. */
#pragma once

#include "builder/ninja.h"
#include "sched/limits.h"

typedef struct {
    bool scheduled; /* the tree's jobs run through our launcher */
    CkHistory *history;
    CkBudget budget;
    unsigned jobs;
    unsigned slots;            /* ninja's -j */
    unsigned failures_allowed; /* ninja's -k */
    bool is_dry;               /* ninja's -n */
    char *remark;              /* on the number of jobs, for a build that has work; may be NULL */
} CkNinjaPlan;

bool ck_ninja_plan(const CkTree *tree, const CkNinjaRequest *request, CkNinjaPlan *plan,
                   GError **error);
void ck_ninja_plan_clear(CkNinjaPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkNinjaPlan, ck_ninja_plan_clear)

/* Says once for each tree why its build.ninja is slow to load, if it is huge. */
void ck_ninja_hint_on_manifest(const CkTree *tree);
