#include "testing/discovery.h"

#include "base/file.h"
#include "base/text.h"

typedef struct {
    const CkTree *tree;
    CkTargets *targets;
    GPtrArray *programs;
    GHashTable *seen;
} Search;

static void add_program(const Search *search, const char *name, const char *path,
                        CkDiscovery discovery)
{
    if (!g_hash_table_add(search->seen, g_strdup(path)))
        return;
    CkTest *program = ck_test_new(name, search->tree->dir);
    g_ptr_array_add(program->command, g_strdup(path));
    program->is_placeholder = true;
    program->discovery = discovery;
    g_ptr_array_add(search->programs, program);
}

static void add_target(const Search *search, const char *name, CkDiscovery discovery)
{
    g_autofree char *output = ck_targets_output(search->targets, name);
    if (!output)
        return;
    g_autofree char *path = g_canonicalize_filename(output, ck_tree_cmake_dir(search->tree));
    add_program(search, name, path, discovery);
}

/* Each of the modules writes a file that reads the list of cases, or else adds TARGET_NOT_BUILT.
 * Only Catch2's and doctest's put a hash after that. */
static void read_include_file(const Search *search, const char *path)
{
    g_autofree char *text = ck_file_read_text(path, CK_MIB, NULL);
    const char *call = text ? strstr(text, "add_test(") : NULL;
    const char *end = call ? strstr(call, "_NOT_BUILT") : NULL;
    if (!end)
        return;
    const char *start = call + strlen("add_test(");
    g_autofree char *target = g_strndup(start, (size_t)(end - start));
    const bool has_hash = end[strlen("_NOT_BUILT")] == '-';
    add_target(search, target, has_hash ? CK_DISCOVERY_OTHER : CK_DISCOVERY_GTEST);
}

static void read_folder(const Search *search, const char *folder)
{
    g_autoptr(GPtrArray) names = ck_dir_list(folder, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        if (!g_pattern_match_simple("*_include*.cmake", names->pdata[i]))
            continue;
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        read_include_file(search, path);
    }
}

GPtrArray *ck_discovering_programs(const CkTree *tree, CkTargets *targets, const GPtrArray *tests)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Search search = {tree, targets, ck_tests_new(), seen};
    g_autoptr(GPtrArray) folders = ck_targets_folders(targets);
    for (guint i = 0; i < folders->len; i++)
        read_folder(&search, folders->pdata[i]);
    for (guint i = 0; tests && i < tests->len; i++) {
        const CkTest *test = tests->pdata[i];
        if (!test->is_placeholder && test->discovery == CK_DISCOVERY_NONE)
            continue;
        const char *program = ck_test_program(test, tree);
        g_autofree char *name = g_path_get_basename(program);
        if (!strchr(program, '/'))
            add_target(&search, program, CK_DISCOVERY_OTHER);
        else
            add_program(&search, name, program,
                        test->is_placeholder ? CK_DISCOVERY_OTHER : test->discovery);
    }
    return search.programs;
}
