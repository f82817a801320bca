/* Which tests a command line means. */
#pragma once

#include "graph/targets.h"
#include "testing/ctest.h"
#include "testing/impact.h"

/* Each condition that is not NULL or empty narrows the selection. */
typedef struct {
    /* Strings. The first that starts with no dash names tests; so does any later one that fits some
     * test or program. The rest are for the tests. */
    GPtrArray *operands;
    bool names_may_be_parts;  /* for lists: a name may be a part of a test's */
    const char *label;        /* part of one of its labels */
    const char *gtest_filter; /* for tests that are one gtest case each */
    CkCtestOptions ctest;
    GPtrArray *among; /* names */
    CkImpact *impact; /* only what these changes can affect */
} CkTestQuery;

/* Whether anything but names and the gtest filter narrows it. */
bool ck_test_query_has_conditions(const CkTestQuery *query);

/* The answer, for the tree as it is now. */
typedef struct {
    CkTargets *targets;
    GPtrArray *known; /* of CkTest: all that ctest lists */

    /* The operands, borrowed, sorted out. */
    GPtrArray *names;
    GPtrArray *arguments;
    GPtrArray *program_names; /* names that no test has, but that a program may */
    const char *unknown_name; /* the first name, if it fits nothing */

    /* Of borrowed CkTest. */
    GPtrArray *chosen;
    GPtrArray *tests;      /* those and their fixtures, in ctest's order */
    GPtrArray *may_gain;   /* programs that could have a case to choose, were they built again */
    bool had_candidates;   /* some test was ruled out only by `among` or `impact` */
    bool filter_ruled_out; /* some test was ruled out only by the gtest filter */

    GPtrArray *discovering; /* private */
} CkTestSelection;

CkTestSelection *ck_tests_select(const CkTree *tree, const CkTestQuery *query, GError **error);
void ck_test_selection_free(CkTestSelection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkTestSelection, ck_test_selection_free)
