/* The files that a compile may read, by the #include lines and whatever the conditions around them.
 * Each file is read once for all compiles. */
#pragma once

#include "graph/manifest.h"

typedef struct CkHeaderSearch CkHeaderSearch;

/* `build_dir` is the manifest's. `known` holds the paths of nodes that are to be found even if they
 * have been deleted. All are borrowed. */
CkHeaderSearch *ck_header_search_new(CkManifest *manifest, const char *build_dir,
                                     const GPtrArray *known);
void ck_header_search_free(CkHeaderSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkHeaderSearch, ck_header_search_free)

/* What `command` may read for `source`, other than `listed`. Both arrays hold CkNode. Only the
 * folders that the command names are searched, and not the compiler's own. */
GPtrArray *ck_header_search_unlisted(CkHeaderSearch *search, CkNode *source, const char *command,
                                     const GPtrArray *listed);
