/* One `ck test`: select, build, run, and keep the results. */
#pragma once

#include "testing/plan.h"
#include "testing/run.h"
#include "tree/configure.h"

typedef struct {
    CkConfigureRequest configure;
    bool may_configure;        /* false: the tree is taken as it is */
    bool only_failed;          /* the tests that failed when they last ran */
    bool only_changed;         /* the tests that changes can affect */
    const char *changed_since; /* as `ref` in ck_changes_find */
} CkTestRequest;

/* Fills the plan's `selection`, building it if the plan says so. That stays NULL for a --dry-run in
 * a tree that is not configured. The tree's lock is free afterwards, so tests hold up no build. */
bool ck_testing_select(CkTestPlan *plan, const CkTestRequest *request, GError **error);

/* Fails, before anything runs, when a name is unknown, the selection is empty by mistake, or a
 * named test's program is missing. */
bool ck_testing_check_selection(const CkTestPlan *plan, GError **error);

/* Runs the selected tests as ck_tests_run does, and keeps their results for --failed. The operands
 * that name no test go before the `arguments` in `options`. */
bool ck_testing_run(const CkTestPlan *plan, const CkTestRun *options, GPtrArray *results,
                    GError **error);
