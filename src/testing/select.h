/* Which tests a command line means, and what has to be built for them. */
#pragma once

#include "testing/impact.h"
#include "testing/list.h"

/* Each condition that is not NULL narrows the selection. */
typedef struct {
    const char *label;        /* part of one of its labels, as with ctest -L */
    const char *name;         /* its own or its program's; may have wildcards */
    const char *gtest_filter; /* for tests that are one gtest case each */
    GPtrArray *among;         /* names */
    CkImpact *impact;         /* only what these changes can affect */
} CkTestQuery;

/* Of borrowed CkTest, with the tests that set up and clean up their fixtures. With `will_build`,
 * also the placeholders and discovered cases whose programs might hold matches once built. */
GPtrArray *ck_tests_select(const GPtrArray *tests, const CkTestQuery *query, bool will_build);

/* The words that make ninja build what `tests` run. `*unsure` is the first test whose command
 * names nothing that is built, or NULL; the words then include "all". A disabled test counts only
 * when it is asked for `by_name`, or is a case that its source may since have enabled. `unknown`
 * holds the words that ninja has refused. */
GPtrArray *ck_tests_targets(const GPtrArray *tests, bool by_name, const CkTree *tree,
                            const GPtrArray *targets, const GPtrArray *unknown,
                            const CkTest **unsure);

/* Its program's path, or NULL when there is no such program yet. The caller frees it. */
char *ck_test_find_program(const CkTest *test);

/* The word that makes ninja build BUILD/bin/NAME, or NULL when no such binary is there. The caller
 * frees it. */
char *ck_test_usual_binary(const CkTree *tree, const char *name);
