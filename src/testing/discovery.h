/* Programs that name their own tests, through gtest_discover_tests or the like of it for Catch2 and
 * doctest. ctest knows only the cases that such a program had when it was last built. */
#pragma once

#include "graph/targets.h"
#include "testing/test.h"

/* One placeholder (a CkTest, named after the target) for each, even if it has no case now. `tests`
 * are those that ctest lists, and may be NULL. */
GPtrArray *ck_discovering_programs(const CkTree *tree, CkTargets *targets, const GPtrArray *tests);
