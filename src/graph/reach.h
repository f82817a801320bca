/* Whether changed files reach a file of the build: through the steps of build.ninja, the headers
 * that ninja recorded and, where that record is missing or may be out of date, the #include lines.
 */
#pragma once

#include "graph/changes.h"
#include "graph/manifest.h"
#include "source/mentions.h"
#include "tree/tree.h"

typedef struct CkReach CkReach;

/* `changes` must outlive the result. `doubt` says that some change could be in a header that no
 * scan can name. */
CkReach *ck_reach_new(const CkTree *tree, const CkChanges *changes, bool doubt, GError **error);
void ck_reach_free(CkReach *reach);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkReach, ck_reach_free)

/* How a change reaches `path`, as "include/a.hpp changed"; NULL when none does. `path` is absolute
 * or starts at the build directory. The text lasts as long as `reach`. */
const char *ck_reach_reason(CkReach *reach, const char *path);

/* The same for all that a source includes, whether or not a step compiles it. */
const char *ck_reach_reason_of_includes(CkReach *reach, const char *source);

CkManifest *ck_reach_manifest(const CkReach *reach);

/* The next node that some question has led to; NULL when there is none so far. `position` starts
 * at 0. */
CkNode *ck_reach_next_seen(const CkReach *reach, guint *position);
/* The same among those that no change reaches. */
CkNode *ck_reach_next_unreached(const CkReach *reach, guint *position);

/* NULL unless it is a source or header of the project that some question has led to. */
const CkMentions *ck_reach_mentions(const CkReach *reach, CkNode *node);

/* From now on a node counts as changed for this reason. */
void ck_reach_mark(CkReach *reach, CkNode *node, const char *reason);

/* The same text for each path to one file or folder, through symlinks and a container's mounts.
 * NULL when there is none. The caller frees it. */
char *ck_file_identity(const char *path);

/* Whether a step of the build makes `path`. */
bool ck_reach_is_built(CkReach *reach, const char *path);

/* Whether some question so far has led to this one of the changed paths. */
bool ck_reach_has_met(const CkReach *reach, const char *changed_path);

/* Whether some question so far has led to `path`. */
bool ck_reach_has_seen(CkReach *reach, const char *path);

/* The project's files that a compiler or CMake has read, and that have gone. Of CkNode. Ask this
 * first. */
GPtrArray *ck_reach_list_missing(CkReach *reach);

/* Whether a file that CMake read is newer than build.ninja, or has gone. */
bool ck_reach_is_stale(CkReach *reach);
