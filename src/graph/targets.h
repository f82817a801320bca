/* A tree's targets, and the one way from a target to its files. */
#pragma once

#include "tree/tree.h"

/* The names of CMake's targets, sorted. Loads build.ninja only in a tree that is not CMake's. */
GPtrArray *ck_graph_targets(const CkTree *tree, GError **error);

/* Adds the nearest real targets to the error about an unknown one. */
void ck_graph_suggest_targets(const CkTree *tree, const char *unknown, GError **error);

/* The targets as they are now. It starts neither CMake nor ninja, so it also works on the host of a
 * container, and reads build.ninja at the first question that needs it. */
typedef struct CkTargets CkTargets;

CkTargets *ck_targets_new(const CkTree *tree);
void ck_targets_free(CkTargets *targets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkTargets, ck_targets_free)

bool ck_targets_contain(CkTargets *targets, const char *name);

/* The folders of the tree in which targets are defined, sorted. Of strings. */
GPtrArray *ck_targets_folders(const CkTargets *targets);

typedef enum {
    CK_FILE_NOT_BUILT_HERE,
    CK_FILE_PROGRAM,
    CK_FILE_OTHER_OUTPUT,
} CkFileKind;

/* What ninja makes at `path`, which is absolute or starts at the build directory. */
CkFileKind ck_targets_file_kind(CkTargets *targets, const char *path);

/* ninja's name for the program or library of a target, built or not. NULL for any other kind of
 * target. The caller frees it. */
char *ck_targets_output(CkTargets *targets, const char *name);

/* The path of that file, or for a custom target of one that is named after it, in its own folder,
 * bin, lib or lib64. NULL when there is no such file now. The caller frees it. */
char *ck_targets_product(CkTargets *targets, const char *name);

/* Adds to `paths` (strings) the files that building `target` brings up to date: its program or
 * library, an object library's objects, or what a custom target depends on. `target` may also be
 * ninja's name for a file. */
bool ck_graph_target_files(const CkTree *tree, const char *target, GPtrArray *paths,
                           GError **error);
