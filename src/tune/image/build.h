/* Builds a tuning image from the user's Tensile source and client. */
#pragma once

#include "container/engine.h"

typedef struct {
    const char *base;
    const char *tag;
    const char *source; /* a folder or a git URL */
    /* Exactly one of these two: */
    const char *client;
    const char *client_command;
    /* The rest may be NULL. */
    const char *ref;
    const char *subdir;
    const char *requirements; /* a file to use in place of the source's own */
    const GPtrArray *engine_args;
} CkImageRecipe;

typedef struct {
    char *containerfile;
    char *commit; /* may be NULL */
    bool dirty;
} CkBuiltImage;

/* The engine's output goes to stderr. --dry-run fetches and builds nothing, and `engine` may then
 * be NULL. */
CkBuiltImage *ck_image_build(const CkEngine *engine, const CkImageRecipe *recipe, GError **error);
void ck_built_image_free(CkBuiltImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkBuiltImage, ck_built_image_free)
