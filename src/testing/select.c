#include "testing/select.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "graph/manifest.h"
#include "testing/name_pattern.h"
#include "tree/multi_config.h"

#include <fcntl.h>
#include <unistd.h>

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool passes_filter(const CkTest *test, const char *filter)
{
    const char *name = filter ? ck_test_gtest_case(test) : NULL;
    return !name || ck_name_passes_gtest_filter(name, filter);
}

static bool has_name(const CkTest *test, const char *name, bool by_program)
{
    return ck_name_matches(test->name, name) ||
           (by_program && ck_name_matches(base_name(test->command->pdata[0]), name));
}

static bool is_in_suite(const CkTest *test, const CkTestQuery *query)
{
    const char *labels = ck_test_property(test, "LABELS");
    return (!query->label || (labels && strstr(labels, query->label))) &&
           (!query->among || ck_strings_contain(query->among, test->name));
}

/* By gtest_discover_tests, from the program as it was last built. */
static bool was_discovered(const CkTest *test)
{
    return ck_strings_contain(test->command, "--gtest_also_run_disabled_tests");
}

/* Whether any program may have gained a case that `name` means. A case's name has a dot. */
static bool may_mean_new_case(const GPtrArray *tests, const char *name)
{
    const bool is_pattern = ck_name_is_pattern(name);
    for (guint i = 0; i < tests->len; i++) {
        const CkTest *test = tests->pdata[i];
        if (ck_name_matches(base_name(test->command->pdata[0]), name) ||
            (ck_name_matches(test->name, name) && !(is_pattern && was_discovered(test))))
            return false;
    }
    return is_pattern || strchr(name, '.');
}

static bool shares_fixture(const CkTest *test, const char *property, GHashTable *fixtures)
{
    g_auto(GStrv) names = ck_test_property_list(test, property);
    for (size_t i = 0; names[i]; i++)
        if (g_hash_table_contains(fixtures, names[i]))
            return true;
    return false;
}

static void add_fixtures(const CkTest *test, const char *property, GHashTable *fixtures)
{
    g_auto(GStrv) names = ck_test_property_list(test, property);
    for (size_t i = 0; names[i]; i++)
        g_hash_table_add(fixtures, g_strdup(names[i]));
}

/* Grows `set` by the tests whose property `to` or `or_to` shares a fixture with a member's `from`.
 */
static void follow_fixtures(const GPtrArray *tests, GHashTable *set, const char *from,
                            const char *to, const char *or_to)
{
    g_autoptr(GHashTable) fixtures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (bool grew = true; grew;) {
        grew = false;
        for (guint i = 0; i < tests->len; i++)
            if (g_hash_table_contains(set, tests->pdata[i]))
                add_fixtures(tests->pdata[i], from, fixtures);
        for (guint i = 0; g_hash_table_size(fixtures) && i < tests->len; i++)
            if (shares_fixture(tests->pdata[i], to, fixtures) ||
                shares_fixture(tests->pdata[i], or_to, fixtures))
                grew |= g_hash_table_add(set, tests->pdata[i]);
    }
}

static GHashTable *find_affected(const GPtrArray *tests, CkImpact *impact)
{
    GHashTable *affected = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < tests->len; i++)
        if (!impact || ck_impact_reason(impact, tests->pdata[i]))
            g_hash_table_add(affected, tests->pdata[i]);
    if (impact)
        follow_fixtures(tests, affected, "FIXTURES_SETUP", "FIXTURES_REQUIRED", "");
    return affected;
}

static bool any_has_name(const GPtrArray *tests, const char *name, bool by_program)
{
    for (guint i = 0; i < tests->len; i++)
        if (has_name(tests->pdata[i], name, by_program))
            return true;
    return false;
}

GPtrArray *ck_tests_select(const GPtrArray *tests, const CkTestQuery *query, bool will_build)
{
    const char *name = query->name;
    const bool by_program = name && (ck_name_is_pattern(name) || !any_has_name(tests, name, false));
    const bool name_is_known = name && any_has_name(tests, name, true);
    const bool names_new_case = name && will_build && may_mean_new_case(tests, name);
    g_autoptr(GHashTable) affected = find_affected(tests, query->impact);
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < tests->len; i++) {
        const CkTest *test = tests->pdata[i];
        const bool named = !name || has_name(test, name, by_program);
        const bool in_suite = is_in_suite(test, query);
        const bool matches =
            named && in_suite && !test->caseless && passes_filter(test, query->gtest_filter);
        const bool might_match =
            test->placeholder ? named || !name_is_known || names_new_case
                              : (named || names_new_case) && in_suite && was_discovered(test);
        if (g_hash_table_contains(affected, test) && (matches || (will_build && might_match)))
            g_hash_table_add(chosen, tests->pdata[i]);
    }
    follow_fixtures(tests, chosen, "FIXTURES_REQUIRED", "FIXTURES_SETUP", "FIXTURES_CLEANUP");
    GPtrArray *selected = g_ptr_array_new();
    for (guint i = 0; i < tests->len; i++)
        if (g_hash_table_contains(chosen, tests->pdata[i]))
            g_ptr_array_add(selected, tests->pdata[i]);
    return selected;
}

typedef struct {
    const char *build_dir; /* as the tree's own files spell it */
    GHashTable *targets;
    const GPtrArray *unknown;
    GHashTable *seen;
    GPtrArray *words;
    CkManifest *manifest; /* NULL until it is needed, which is seldom */
    bool is_multi_config;
} Needs;

static bool need(const Needs *needs, const char *word)
{
    if (g_hash_table_add(needs->seen, g_strdup(word)))
        g_ptr_array_add(needs->words, g_strdup(word));
    return true;
}

/* Targets that CMake adds by itself build no program; `test` would even run ctest. */
static bool need_if_target(const Needs *needs, const char *name)
{
    static const char *const built_in[] = {"test", "install", "clean", "package", "all", NULL};
    return g_hash_table_contains(needs->targets, name) && !g_strv_contains(built_in, name) &&
           need(needs, name);
}

static bool is_elf(const char *path)
{
    char magic[4] = "";
    g_auto(CkFd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd >= 0 && read(fd, magic, sizeof magic) == 4 && memcmp(magic, "\177ELF", 4) == 0;
}

/* A file in the tree may be ninja's, CMake's, or one that the test writes. */
static void need_if_generated(Needs *needs, const char *relative)
{
    if (!needs->manifest)
        needs->manifest = ck_manifest_load(needs->build_dir, NULL);
    if (needs->manifest && ck_manifest_node(needs->manifest, relative)->step)
        need(needs, relative);
}

static bool need_word(Needs *needs, const CkTest *test, const char *word, bool is_program)
{
    const char *name = base_name(word);
    if (name == word)
        return is_program && need_if_target(needs, name);
    g_autofree char *path = g_canonicalize_filename(word, test->dir);
    const char *relative = ck_path_below(path, needs->build_dir);
    if (ck_is_dir(path))
        return false;
    /* A copy, or another project's product: a target of its name may be only a part of its making.
     */
    if (relative && ck_strings_contain(needs->unknown, relative)) {
        need_if_target(needs, name);
        return false;
    }
    const bool missing = !ck_is_file(path);
    /* There a path may lack the configuration's folder. */
    if (needs->is_multi_config && relative && missing && is_program && need_if_target(needs, name))
        return true;
    /* The target of a program's name may be another thing, such as its library. */
    const bool is_binary = relative && !missing && is_elf(path);
    const bool has_target =
        is_program && !is_binary && g_str_equal(name, test->name) && need_if_target(needs, name);
    if (is_binary || (relative && missing && is_program))
        return need(needs, relative);
    if (has_target)
        return true;
    if (relative && !g_hash_table_contains(needs->targets, name))
        need_if_generated(needs, relative);
    g_autofree char *library =
        g_str_has_prefix(name, "lib") ? g_strndup(name + 3, strcspn(name + 3, ".")) : NULL;
    return (relative || missing || is_elf(path)) &&
           (need_if_target(needs, name) || (library && need_if_target(needs, library)));
}

static bool need_test(Needs *needs, const CkTest *test)
{
    g_autoptr(GPtrArray) words = ck_test_words(test);
    bool found = false;
    for (guint i = 0; i < words->len; i++)
        found |= need_word(needs, test, words->pdata[i], i == 0);
    /* A test that builds a target by itself may well expect that to fail. */
    return found ||
           (!ck_strings_contain(test->command, "--build") && need_if_target(needs, test->name));
}

GPtrArray *ck_tests_targets(const GPtrArray *tests, bool by_name, const CkTree *tree,
                            const GPtrArray *targets, const GPtrArray *unknown,
                            const CkTest **unsure)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < targets->len; i++)
        g_hash_table_add(known, targets->pdata[i]);
    Needs needs = {ck_tree_cmake_dir(tree),    known, unknown, seen, ck_strings_new(), NULL,
                   tree->configuration != NULL};
    *unsure = NULL;
    for (guint i = 0; i < tests->len; i++) {
        const CkTest *test = tests->pdata[i];
        const bool runs =
            by_name || was_discovered(test) || !ck_test_property_is_on(test, "DISABLED");
        if (runs && !need_test(&needs, test) && !*unsure) {
            *unsure = test;
            need(&needs, "all");
        }
    }
    g_clear_pointer(&needs.manifest, ck_manifest_free);
    return needs.words;
}

char *ck_test_find_program(const CkTest *test)
{
    const char *program = test->command->pdata[0];
    const char *working_dir = ck_test_property(test, "WORKING_DIRECTORY");
    const char *const dirs[] = {test->dir, working_dir ? working_dir : test->dir};
    for (size_t i = 0; !test->placeholder && i < G_N_ELEMENTS(dirs); i++) {
        g_autofree char *path = g_path_is_absolute(program)
                                    ? g_strdup(program)
                                    : g_build_filename(dirs[i], program, NULL);
        if (ck_is_file(path))
            return g_steal_pointer(&path);
    }
    return test->placeholder || strchr(program, '/') ? NULL : g_find_program_in_path(program);
}

char *ck_test_usual_binary(const CkTree *tree, const char *name)
{
    g_autofree char *path = ck_tree_usual_program(tree, name);
    return is_elf(path) ? g_strdup(ck_path_below(path, tree->dir)) : NULL;
}
