/* The graph in a build.ninja that CMake wrote. The file can be gigabytes, nearly all of it inputs
 * of steps that no test needs, so a step's inputs are read only when they are asked for. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define CK_MANIFEST_MAX_BYTES ((uint64_t)16 << 30)
enum {
    CK_MANIFEST_MAX_FILES = 64, /* with what it includes */
    CK_MANIFEST_MAX_WORD_BYTES = 1024 * 1024,
};

typedef struct CkManifest CkManifest;
typedef struct CkStep CkStep;

/* A file or a phony name. It lasts as long as its manifest. */
typedef struct {
    guint id;     /* counts up from 0 */
    CkStep *step; /* the one that makes it, or NULL */
    char path[];  /* normalised: relative to the build directory inside it, else absolute */
} CkNode;

/* `build_dir` is spelled as the tree's own files spell it. */
CkManifest *ck_manifest_load(const char *build_dir, GError **error);
/* The same from text, which must outlive the result. */
CkManifest *ck_manifest_parse(const char *build_dir, const char *text, size_t length,
                              GError **error);
void ck_manifest_free(CkManifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkManifest, ck_manifest_free)

/* Never NULL: a path that the graph does not have yet is added. */
CkNode *ck_manifest_node(CkManifest *manifest, const char *path);

/* Every output, and each other path that was asked for so far. Of CkNode, by id. */
GPtrArray *ck_manifest_nodes(const CkManifest *manifest);

/* The folders that any step's compiler searches for headers, as written. Of strings. */
const GPtrArray *ck_manifest_include_dirs(const CkManifest *manifest);

/* What `step` compiles; NULL for a step of another kind. */
CkNode *ck_manifest_source_of(CkManifest *manifest, const CkStep *step);

/* The set of CkNode that some step compiles. */
GHashTable *ck_manifest_compiled_sources(CkManifest *manifest);

/* One output of each step that compiles. Of CkNode. */
GPtrArray *ck_manifest_objects(const CkManifest *manifest);

/* A step's command and response file as shell text, less $in and $out. It is whole when it is
 * shorter than CK_MANIFEST_MAX_WORD_BYTES. The caller frees it. */
char *ck_manifest_command(CkManifest *manifest, const CkStep *step);

/* The shell text that a step runs after it has linked, or NULL. The caller frees it. */
char *ck_manifest_post_build(const CkManifest *manifest, const CkStep *step);

/* Some file that a step writes outside both the build directory and `dir`; or NULL. */
const char *ck_manifest_find_output_outside(const CkManifest *manifest, const char *dir);

typedef struct {
    bool is_phony;
    bool compiles;
    bool links_program;
    bool has_depfile;       /* it learns of further inputs as it runs */
    bool has_own_command;   /* one that the project wrote: a custom command, or one around a link */
    bool has_unknown_flags; /* in a response file that is not there yet */
    GPtrArray *inputs;      /* of CkNode: explicit, implicit, then response files */
    GPtrArray *order_only;  /* of CkNode */
    GPtrArray *forced_includes; /* of strings: headers that its flags name */
    GPtrArray *definitions;     /* of strings: what follows each -D */
} CkStepInputs;

void ck_manifest_read_step(CkManifest *manifest, const CkStep *step, CkStepInputs *inputs);
void ck_step_inputs_clear(CkStepInputs *inputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkStepInputs, ck_step_inputs_clear)
