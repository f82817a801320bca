/* Changed files that a test may open as it runs, such as a kernel for hipRTC or a script. No step
 * of the build has them as inputs, so they are followed through whatever leads to them. */
#pragma once

#include "reftree/effects.h"
#include "testing/test.h"

typedef struct CkRunTime CkRunTime;

/* Call once `effects->reach` has been asked about all `tests` (of CkTest). `generated` (of strings)
 * are changed files of the build folder. `effects` must outlive the result. */
CkRunTime *ck_run_time_new(CkEffects *effects, const GPtrArray *generated, const GPtrArray *tests);
void ck_run_time_free(CkRunTime *run_time);

/* Marks the steps and sources that lead to such a file, among all that questions to the reach have
 * led to so far. True when that may alter their answers. */
bool ck_run_time_mark(CkRunTime *run_time);

/* How the test's command, environment or folder leads to one; NULL when it does not. `paths` are
 * from ck_test_paths. */
const char *ck_run_time_reason(CkRunTime *run_time, const CkTest *test, const GPtrArray *paths);

/* Adds to the set `needs` ninja's names for the affected outputs that tests were found to lead to.
 */
void ck_run_time_add_needs(const CkRunTime *run_time, GHashTable *needs);
