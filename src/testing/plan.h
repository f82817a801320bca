/* Selecting tests and building them, in turns: a build can regenerate the tree or discover tests,
 * and so change the selection. */
#pragma once

#include "base/fd.h"
#include "builder/ninja.h"
#include "testing/select.h"

typedef struct {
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

/* Sets the query's `impact`, from the changes since `ref`. A tree that CMake must regenerate first
 * is locked for that, unless `*lock` is held; with a NULL `lock` it is taken as it is. */
bool ck_test_plan_narrow_to_changed(CkTestPlan *plan, const char *root, const char *ref, CkFd *lock,
                                    GError **error);

/* Fills `selected`, which may come out empty. With `builds`, the caller holds CK_TREE_LOCK. */
bool ck_test_plan_prepare(CkTestPlan *plan, GError **error);

/* Fails with why nothing was selected, and the nearest names. */
bool ck_test_plan_fail_on_nothing(const CkTestPlan *plan, GError **error);
