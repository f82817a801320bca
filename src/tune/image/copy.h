/* Copies a source folder for an image. Secrets live in .git and in the files that git ignores. */
#pragma once

#include "base/error.h"

typedef struct CkSourceFilter CkSourceFilter;

/* Knows what git ignores in `tree`, a resolved path. With a NULL `tree`, as for a fresh checkout,
 * nothing is ignored. `scratch` is a folder for its own use. */
CkSourceFilter *ck_source_filter_new(const char *tree, const char *scratch, GError **error);
void ck_source_filter_free(CkSourceFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkSourceFilter, ck_source_filter_free)

/* For a file that may lie above the tree, or in a repository inside it. */
bool ck_source_filter_ask_about(CkSourceFilter *filter, const char *path, GError **error);
bool ck_source_filter_ignores(const CkSourceFilter *filter, const char *path);

/* Copies the folder `from`, a resolved path, with modes, times and links. Leaves out every .git,
 * and what is ignored, by the tree's rules or by those of a repository inside it. */
bool ck_source_copy(CkSourceFilter *filter, const char *from, const char *to, GError **error);
