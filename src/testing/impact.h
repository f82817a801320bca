/* Which tests the changes in a checkout can affect. In doubt it says "this one too", and why. */
#pragma once

#include "reftree/effects.h"
#include "testing/test.h"

typedef struct CkImpact CkImpact;

/* Takes `effects`. Never NULL. */
CkImpact *ck_impact_new(CkEffects *effects);
void ck_impact_free(CkImpact *impact);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkImpact, ck_impact_free)

/* Says how many files changed, and why every test is affected, if it is. */
void ck_impact_announce(const CkImpact *impact);

/* Lets others use the tree at the ref. Call once every test has been asked about. */
void ck_impact_release_ref(CkImpact *impact);

/* Call with all the tree's tests, of CkTest, before asking about any: a changed file that none of
 * them is known to use could be used by any. */
void ck_impact_survey(CkImpact *impact, const GPtrArray *tests);

/* These texts last as long as `impact`. */
/* Why every test is affected, or NULL. */
const char *ck_impact_reason_for_all(const CkImpact *impact);
/* Why `test` can be affected; NULL when it cannot. */
const char *ck_impact_reason(CkImpact *impact, const CkTest *test);

/* Adds to the set `needs` the affected outputs that a test may load, though it does not depend on
 * them. Call once every test has been asked about. */
void ck_impact_add_needs(const CkImpact *impact, GHashTable *needs);
