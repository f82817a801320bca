/* What the changes in a checkout do to its build. Where they can alter what CMake generates, the
 * tree is compared with one at the commit that they start from. */
#pragma once

#include "graph/reach.h"
#include "reftree/difference.h"

typedef struct {
    const CkTree *tree;
    const CkChanges *changes;
    bool matters;             /* some change is more than documentation */
    char *reason_for_all;     /* why everything counts as affected, or NULL */
    CkReach *reach;           /* NULL when there is nothing to follow */
    CkDifference *difference; /* NULL unless the trees are compared */

    bool regenerated; /* private from here on */
    bool is_stale;
    GHashTable *compiled;
    guint compared;
} CkEffects;

/* Reads the tree, built or not; it and `changes` must outlive the result. With `ninja`, and the
 * tree's lock, one that is out of date is regenerated first, and only that can fail. Ignored
 * files that CMake writes the same at the commit are taken out of `changes`. */
CkEffects *ck_effects_read(CkTree *tree, CkChanges *changes, CkNinjaRequest *ninja, GError **error);
void ck_effects_free(CkEffects *effects);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkEffects, ck_effects_free)

/* Sets `reason_for_all` to "PATH WHAT", unless there is one. */
void ck_effects_affect_all(CkEffects *effects, const char *path, const char *what);

/* `path` from the project's root if it lies there, borrowed. */
const char *ck_effects_show(const CkEffects *effects, const char *path);

/* Whether some step compiles the source at the real `path`. Needs `reach`. */
bool ck_effects_is_compiled(CkEffects *effects, const char *path);

/* Marks what differs from the tree at the ref, among all that questions to `reach` have led to so
 * far. True when that may alter their answers. */
bool ck_effects_mark_differences(CkEffects *effects);

/* Sets `matters` if questions to `reach` have led to an ignored file. */
void ck_effects_weigh_ignored(CkEffects *effects);

/* Says how many files changed, and why everything counts as affected, if it does. */
void ck_effects_announce(const CkEffects *effects, const char *everything);
