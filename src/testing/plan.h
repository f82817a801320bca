/* Selecting tests and building them, in turns: a build can regenerate the tree or discover tests,
 * and so change the selection. */
#pragma once

#include "builder/ninja.h"
#include "testing/select.h"

typedef struct {
    CkTree *tree;
    CkNinjaRequest ninja;
    bool builds;
    bool asks_for_all; /* --all, of which ctest's options or a preset may leave some out */
    CkTestQuery query;

    CkTestSelection *selection; /* found out; its `tests` include programs that are no test */
    GPtrArray *built;           /* what ninja was asked for, sorted; NULL without `builds` */

    GPtrArray *programs; /* private from here on: those programs, of CkTest */
    CkChanges *changes;
    bool announced;
    int64_t started; /* from g_get_real_time, before anything was built */
} CkTestPlan;

void ck_test_plan_clear(CkTestPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkTestPlan, ck_test_plan_clear)

/* Sets the query's `impact`, from the changes since `ref`. If the plan builds, a tree that is out
 * of date is regenerated first, as ninja would. */
bool ck_test_plan_narrow_to_changed(CkTestPlan *plan, const char *ref, GError **error);

/* Why a test was selected under an `impact`. */
const char *ck_test_plan_reason(const CkTestPlan *plan, const CkTest *test);

bool ck_test_plan_is_built(const CkTestPlan *plan, const CkTest *test);

/* Fills `selection`, which may come out empty. With `builds`, the caller holds the tree's lock. */
bool ck_test_plan_prepare(CkTestPlan *plan, GError **error);
