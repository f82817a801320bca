/* Selecting tests and building them, in turns: a build can regenerate the tree or discover tests,
 * and so change the selection. */
#pragma once

#include "builder/ninja.h"
#include "testing/select.h"

typedef struct {
    CkTree *tree;
    CkNinjaRequest ninja;
    bool builds;
    CkTestQuery query;
    bool by_name; /* the query is one name and no more, which may also be any program's target */

    GPtrArray *tests;    /* found out: of CkTest, all that the tree has */
    GPtrArray *selected; /* found out: of CkTest, borrowed */

    GPtrArray *programs; /* private from here on: of CkTest, for targets that ctest does not know */
    GPtrArray *unknown;  /* the words that ninja has refused */
    CkChanges *changes;
    bool announced;
} CkTestPlan;

void ck_test_plan_clear(CkTestPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkTestPlan, ck_test_plan_clear)

/* Sets the query's `impact`, from the changes since `ref`. With `may_regenerate`, a tree that is
 * out of date is locked and regenerated first. */
bool ck_test_plan_narrow_to_changed(CkTestPlan *plan, const char *ref, bool may_regenerate,
                                    GError **error);

/* Why a test was selected under an `impact`. */
const char *ck_test_plan_reason(const CkTestPlan *plan, const CkTest *test);

/* Fills `selected`, which may come out empty. With `builds`, the caller holds the tree's lock. */
bool ck_test_plan_prepare(CkTestPlan *plan, GError **error);

/* Fails with why nothing was selected, and the nearest names. */
bool ck_test_plan_fail_on_nothing(const CkTestPlan *plan, GError **error);
