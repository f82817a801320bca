/* What a build directory says about itself, without running CMake or ninja. */
#pragma once

#include "base/error.h"

/* ck's own files in a build directory live in this folder. */
#define CK_TREE_STATE_DIR ".ck"
#define CK_TREE_BUILD_LOG CK_TREE_STATE_DIR "/build.log"
#define CK_TREE_LOCK CK_TREE_STATE_DIR "/lock"
#define CK_TREE_ORIGIN CK_TREE_STATE_DIR "/origin.json"

/* In the folder of a profile run, which must outlive the tree around it. */
#define CK_RUN_RECORD "ck-run.json"

/* Set inside a container, to its name. */
#define CK_INSIDE_VARIABLE "CK_INSIDE_CONTAINER"

bool ck_tree_is_configured(const char *build_dir);

/* CMakeCache.txt as name -> value; empty when there is none to read. */
GHashTable *ck_tree_read_cache(const char *build_dir);

/* In a tree of several configurations, the one that build.ninja stands for, as "Release"; NULL in
 * any other. The caller frees it. */
char *ck_tree_configuration(const char *build_dir);

/* CMake's targets as name -> the folder of its objects, in the paths of wherever CMake ran. Empty
 * when there is no list to read. */
GHashTable *ck_tree_target_dirs(const char *build_dir);

/* Records that the tree is being configured here: on the host, or in this container. */
bool ck_tree_record_origin(const char *build_dir, GError **error);

/* The container that ck configured the tree in, or NULL. The caller frees it. */
char *ck_tree_origin_container(const char *build_dir);
