/* The tests of a build tree, as ctest sees them. ctest's own listing leaves out the command of a
 * test that is not built, which is just what ck needs to know in order to build it. */
#pragma once

#include "tree/tree.h"

#define CK_GTEST_FILTER "--gtest_filter="

typedef struct {
    char *name;
    char *dir;              /* where it was added, and runs unless a property says otherwise */
    GPtrArray *command;     /* of strings; never empty */
    GHashTable *properties; /* name -> value, as CMake's text */
    /* It stands for tests that are discovered once a target is built; `command` is that target. */
    bool placeholder;
    /* A placeholder for a program that had no case when it was last built. ctest has no such test.
     */
    bool caseless;
} CkTest;

CkTest *ck_test_new(const char *name, const char *dir);
void ck_test_free(CkTest *test);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkTest, ck_test_free)

/* NULL when it is not set. */
const char *ck_test_property(const CkTest *test, const char *name);
bool ck_test_property_is_on(const CkTest *test, const char *name);
/* The items of a property that is a list; none when it is not set. The caller frees them. */
GStrv ck_test_property_list(const CkTest *test, const char *name);

/* The one gtest case that its command runs, as after gtest_discover_tests; else NULL. */
const char *ck_test_gtest_case(const CkTest *test);

/* Every word of its command, environment and required files that could be a path, the program
 * first. Of strings. */
GPtrArray *ck_test_words(const CkTest *test);

/* Of CkTest, in ctest's order; empty for a tree without tests. */
GPtrArray *ck_tests_list(const CkTree *tree, GError **error);

/* Where that failed because a program could not name its cases, a test that runs this program;
 * else NULL. */
CkTest *ck_tests_find_unlistable(const char *build_dir, const GError *failure);

/* The same as ck_tests_list, from what the listing script printed. Changes `text`. */
GPtrArray *ck_tests_parse_listing(char *text);
