/* What has to be built for tests to run, and for programs that are no test. */
#pragma once

#include "graph/targets.h"
#include "testing/test.h"

/* Adds to `needs` (a set of strings that it owns) what ninja is to be asked for. False when the
 * test's command names nothing that the tree builds, so that it may use anything. */
bool ck_test_add_needs(const CkTest *test, const CkTree *tree, CkTargets *targets,
                       GHashTable *needs);

/* Whether its first argument can be started, and each program in its command is there. */
bool ck_test_is_built(const CkTest *test, const CkTree *tree, CkTargets *targets);

/* What ninja is to be asked for, to make the program called `name`; NULL when it knows no way. The
 * caller frees it. */
char *ck_program_need(const char *name, const CkTree *tree, CkTargets *targets);

/* The path of that program if it is there, else NULL. A binary that an old target has left in
 * BUILD/bin counts only with `takes_leftover`. The caller frees it. */
char *ck_program_find(const char *name, const CkTree *tree, CkTargets *targets,
                      bool takes_leftover);
