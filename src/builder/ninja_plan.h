/* What is settled before ninja starts: whether ck can schedule the tree, and the limits. */
#pragma once

#include "builder/ninja.h"
#include "sched/limits.h"
#include "tree/launcher.h"

typedef struct {
    CkLauncherState launcher;
    bool overridden; /* in an earlier build the project replaced our launcher */
    CkHistory *history;
    CkBudget budget;
    unsigned jobs;
    unsigned slots;            /* ninja's -j */
    unsigned failures_allowed; /* ninja's -k */
    char *remark;              /* on the number of jobs, for a build that has work; may be NULL */
} CkNinjaPlan;

bool ck_ninja_plan(const CkTree *tree, const CkNinjaRequest *request, CkNinjaPlan *plan,
                   GError **error);
void ck_ninja_plan_clear(CkNinjaPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkNinjaPlan, ck_ninja_plan_clear)

/* Remembers whether the tree's compilers really ran through our launcher. */
void ck_ninja_plan_learn(const CkNinjaPlan *plan, const char *build_dir, bool launched);

/* Says once for each tree why its build.ninja is slow to load, if it is huge. */
void ck_ninja_hint_on_manifest(const char *build_dir);
