/* Built files that a program opens although its target does not depend on them: plug-ins, code
 * objects, helper programs. They are found by watching it run, and are built first the next time.
 * docs/reference/run.md has the rules. */
#pragma once

#include "builder/ninja.h"

typedef struct CkRuntimeDeps CkRuntimeDeps;

/* `built` holds the targets and paths that were just built for a run. This builds what the last run
 * of those opened; with none, the last of the same `command`, which may otherwise be NULL. Nothing
 * is ever found under --dry-run, or in a tree that is NULL or cannot be built here. The tree is
 * borrowed. */
CkRuntimeDeps *ck_runtime_deps_new(CkTree *tree, const CkNinjaRequest *ninja,
                                   const GPtrArray *built, const char *command, GError **error);
void ck_runtime_deps_free(CkRuntimeDeps *deps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkRuntimeDeps, ck_runtime_deps_free)

/* Call for each command that is run, a program's path and its arguments. Programs of the tree that
 * none of them can have started then do not count. */
void ck_runtime_deps_add_command(CkRuntimeDeps *deps, const GPtrArray *argv);

/* ninja's names for those that are known. Of strings. */
const GPtrArray *ck_runtime_deps_list(const CkRuntimeDeps *deps);

/* Call before a run. */
void ck_runtime_deps_watch(CkRuntimeDeps *deps);

/* Call after it. Whether it opened any that were not known. */
bool ck_runtime_deps_find(CkRuntimeDeps *deps);

/* Builds those. `*stale` names the ones that were out of date during the run, for people, or stays
 * NULL. The caller frees it. */
bool ck_runtime_deps_build(CkRuntimeDeps *deps, char **stale, GError **error);

/* Both of these. If a file was out of date, the run does not count: then it sets `*again` and
 * watches anew. It fails instead if the run has used up its stdin, or `again` is NULL. That is for
 * a run that gives no verdict, so a file whose source was edited meanwhile is let pass. */
bool ck_runtime_deps_check(CkRuntimeDeps *deps, bool *again, GError **error);

/* Whether each built file that the watched run opened, known or not, is still as it was. */
bool ck_runtime_deps_are_unchanged(const CkRuntimeDeps *deps);
