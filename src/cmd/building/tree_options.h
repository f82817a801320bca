/* The build tree that a command line means, and how commands get it ready. */
#pragma once

#include "cli/context.h"
#include "tree/configure.h"

#define CK_BUILD_DIR_OPTION                                         \
    {                                                               \
        .name = "build-dir", .value = "DIR",                        \
        .help = "The build tree (default: build, or the preset's)", \
        .completes = CK_COMPLETE_FOLDERS                            \
    }
#define CK_PRESET_OPTION                                                              \
    {                                                                                 \
        .name = "preset", .value = "NAME", .help = "Use this CMake configure preset", \
        .completes = CK_COMPLETE_PRESETS                                              \
    }

/* --build-dir or its setting; else the folder of --preset or its setting; else that of the preset
 * configured last; else ROOT/build. Serves as CkCommand.build_dir. */
char *ck_cmd_tree_dir(CkContext *context, GError **error);
/* The same without regard to what was configured last. */
char *ck_cmd_tree_dir_named(CkContext *context, GError **error);

/* A request with all that the settings say, and those of configure's options that the command has,
 * except -D. It borrows from both arguments. Call ck_context_root and ck_context_settings first. */
CkConfigureRequest ck_cmd_configure_request(CkContext *context, const char *build_dir);

/* As ck_tree_read_cache, but it reads the file again only when that has changed. The table is
 * shared: release it, and do not change it. */
GHashTable *ck_cmd_tree_cache(const char *build_dir);

/* Whether a flag, a variable or a setting calls for another preset than ck filled the tree with. */
bool ck_cmd_tree_has_other_preset(const CkContext *context, const char *build_dir);

/* Fails unless the tree is configured and can be used here. */
bool ck_cmd_tree_is_usable(const CkContext *context, const char *build_dir, GError **error);
/* The same, with a warning when it is for another GPU or preset. */
bool ck_cmd_tree_check(const CkContext *context, const char *build_dir, GError **error);

/* Takes the tree's lock, configures the tree if it is not, has another preset or `mode` says so,
 * and checks it. */
bool ck_cmd_tree_prepare(CkContext *context, const char *build_dir, CkConfigureMode mode,
                         CkFd *lock, GError **error);

/* Fails, saying what to run, unless the tree is configured. */
bool ck_cmd_tree_require(const char *build_dir, GError **error);

/* Adds the nearest real targets to the error about an unknown one. */
void ck_cmd_suggest_targets(const char *build_dir, const char *unknown, GError **error);
