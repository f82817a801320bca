/* .ninja_deps: the headers that each object included when it was last compiled. */
#pragma once

#include "graph/manifest.h"

#define CK_DEPS_LOG_MAX_BYTES ((size_t)2048 * 1024 * 1024)

typedef struct CkDepsLog CkDepsLog;

/* Never NULL. Like ninja, it keeps what comes before any damage; a log that is missing, too large
 * or of another version is empty. Paths become nodes of `manifest`. */
CkDepsLog *ck_deps_log_load(const char *build_dir, CkManifest *manifest);
/* The same from bytes. */
CkDepsLog *ck_deps_log_parse(GBytes *bytes, CkManifest *manifest);
void ck_deps_log_free(CkDepsLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkDepsLog, ck_deps_log_free)

/* What `output` read, of CkNode, and its own time then, in nanoseconds. NULL when the log does not
 * say. The caller frees the array. */
GPtrArray *ck_deps_log_find(const CkDepsLog *log, const CkNode *output, int64_t *mtime);
