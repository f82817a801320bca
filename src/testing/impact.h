/* Which tests the changes in a checkout can affect. In doubt it says "this one too", and why. */
#pragma once

#include "graph/changes.h"
#include "testing/test.h"
#include "tree/tree.h"

typedef struct CkImpact CkImpact;

/* Reads the tree as it is now, built or not. `tree` and `changes` must outlast the result, which is
 * never NULL. `regenerated` says that ninja has just brought build.ninja up to date. */
CkImpact *ck_impact_new(const CkTree *tree, const CkChanges *changes, bool regenerated);
void ck_impact_free(CkImpact *impact);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkImpact, ck_impact_free)

/* Whether CMake's files are newer than the tree, so that regenerating it would sharpen the answer.
 */
bool ck_impact_is_stale(const CkImpact *impact);
/* Whether the tree has globs that only a run of ninja brings up to date. */
bool ck_tree_has_globs(const char *build_dir);

/* Call with all the tree's tests, of CkTest, before asking about any: a changed file that none of
 * them is known to use could be used by any. */
void ck_impact_survey(CkImpact *impact, const GPtrArray *tests);

/* These texts last as long as `impact`. */
/* Why every test is affected, or NULL. */
const char *ck_impact_reason_for_all(const CkImpact *impact);
/* Why `test` can be affected; NULL when it cannot. */
const char *ck_impact_reason(CkImpact *impact, const CkTest *test);
