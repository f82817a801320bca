/* --check: a fast kernel counts only if it is right. */
#pragma once

#include "builder/builder.h"
#include "testing/run.h"

/* Builds and runs the tests that `name` means, as `ck test` does. Fails with status 2 unless each
 * of them passed; a skip is no pass. */
bool ck_bench_check(CkTree *tree, const char *name, const CkBuildRequest *build,
                    const CkTestRun *options, GError **error);
