/* Asking ctest which tests a tree has. With the wrapper in front, it also tells the command of a
 * test that is not built, which ck needs in order to build it. */
#pragma once

#include "testing/ctest.h"

/* Of CkTest, in ctest's order; empty for a tree without tests. */
GPtrArray *ck_tests_list(const CkTree *tree, const CkCtestOptions *options, GError **error);

/* These two give a set of CkTest, out of `all` that ck_tests_list gave. */
/* Those that the selecting options and the test preset leave, with no fixtures added. */
GHashTable *ck_tests_filter(const CkTree *tree, const CkCtestOptions *options, const GPtrArray *all,
                            GError **error);
/* `chosen` (of CkTest), and the fixtures that ctest runs for them. */
GHashTable *ck_tests_with_fixtures(const CkTree *tree, const CkCtestOptions *options,
                                   const GPtrArray *all, const GPtrArray *chosen, GError **error);

/* The same as ck_tests_list, from what ctest printed. */
GPtrArray *ck_tests_parse_listing(const char *text, const char *build_dir, GError **error);
