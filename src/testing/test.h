/* One test, as ctest describes it. ck reads these facts to select, build and show tests; what they
 * do to a run is up to ctest. */
#pragma once

#include "tree/tree.h"

#define CK_GTEST_FILTER "--gtest_filter="

typedef enum {
    CK_DISCOVERY_NONE,
    CK_DISCOVERY_GTEST,
    CK_DISCOVERY_OTHER, /* Catch2, doctest, CMake's discover_tests */
} CkDiscovery;

typedef struct {
    char *name;
    unsigned number; /* ctest's, from 1; 0 for a program that is no test of the project */
    char *key;       /* by which its wrapper knows it; see ck_test_key */
    char *dir;       /* where it runs; absolute */

    /* Of strings. */
    GPtrArray *command; /* never empty; with any launcher of CMake's in front */
    GPtrArray *labels;
    GPtrArray *environment;
    GPtrArray *environment_changes;
    GPtrArray *required_files;
    GPtrArray *fixtures_set_up;
    GPtrArray *fixtures_required;
    GPtrArray *properties; /* all that ctest lists, names and values, for comparing */

    bool is_fixture;
    bool is_disabled;
    bool has_skip_status;
    bool judged_by_status; /* and not by its output, nor expected to fail */
    bool claims_resources; /* RUN_SERIAL, RESOURCE_GROUPS or several PROCESSORS */
    bool is_placeholder;   /* stands for the cases of the unbuilt program or target in `command` */
    CkDiscovery discovery; /* how a built program named it, as far as its command shows */
} CkTest;

/* Its command is still empty. */
CkTest *ck_test_new(const char *name, const char *dir);
void ck_test_free(CkTest *test);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkTest, ck_test_free)
/* An array that owns its CkTest. */
GPtrArray *ck_tests_new(void);

/* A file name that tells tests apart, even those of one name. `command` holds strings. */
char *ck_test_key(const char *name, const GPtrArray *command);

/* The one gtest case that a command runs, as after gtest_discover_tests; else NULL. */
const char *ck_command_gtest_case(const GPtrArray *command);

/* Every piece of its command, environment and required files that could be a path, the command's
 * first argument first. Of strings. */
GPtrArray *ck_test_paths(const CkTest *test);

/* The program under test, past any launcher: the first argument that lies in the tree, else the
 * very first. */
const char *ck_test_program(const CkTest *test, const CkTree *tree);

/* In a multi-config tree, where its first argument is in the configuration's folder; else NULL. The
 * caller frees it. */
char *ck_test_program_of_configuration(const CkTest *test, const CkTree *tree);

/* The part of an absolute `path` below the build directory, borrowed; NULL when it lies outside. */
const char *ck_path_in_tree(const char *path, const CkTree *tree);

/* The file that ctest starts for `program` in `dir`, or NULL when there is none. `configuration`
 * may be NULL, and `search_path` is ctest's PATH. The caller frees it. */
char *ck_test_find_executable(const char *program, const char *dir, const char *build_dir,
                              const char *configuration, const char *search_path);
