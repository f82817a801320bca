#include "testing/test.h"

#include "base/path.h"
#include "base/text.h"
#include "tree/multi_config.h"

#include <unistd.h>

CkTest *ck_test_new(const char *name, const char *dir)
{
    CkTest *test = g_new(CkTest, 1);
    *test = (CkTest){
        .name = g_strdup(name),
        .dir = g_strdup(dir),
        .command = ck_strings_new(),
        .labels = ck_strings_new(),
        .environment = ck_strings_new(),
        .environment_changes = ck_strings_new(),
        .required_files = ck_strings_new(),
        .fixtures_set_up = ck_strings_new(),
        .fixtures_required = ck_strings_new(),
        .properties = ck_strings_new(),
        .judged_by_status = true,
    };
    return test;
}

void ck_test_free(CkTest *test)
{
    g_free(test->name);
    g_free(test->key);
    g_free(test->dir);
    g_ptr_array_unref(test->command);
    g_ptr_array_unref(test->labels);
    g_ptr_array_unref(test->environment);
    g_ptr_array_unref(test->environment_changes);
    g_ptr_array_unref(test->required_files);
    g_ptr_array_unref(test->fixtures_set_up);
    g_ptr_array_unref(test->fixtures_required);
    g_ptr_array_unref(test->properties);
    g_free(test);
}

GPtrArray *ck_tests_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)ck_test_free);
}

char *ck_test_key(const char *name, const GPtrArray *command)
{
    g_autofree char *line = ck_strings_join(command, "\n");
    return ck_text_hash((const char *const[]){name, line}, 2, 16);
}

const char *ck_command_gtest_case(const GPtrArray *command)
{
    for (guint i = 1; i < command->len; i++) {
        const char *argument = command->pdata[i];
        if (!g_str_has_prefix(argument, CK_GTEST_FILTER))
            continue;
        const char *filter = argument + strlen(CK_GTEST_FILTER);
        if (!strpbrk(filter, "*?:-"))
            return filter;
    }
    return NULL;
}

/* A blank may part two paths, or be part of one. */
static void add_pieces(GPtrArray *paths, const char *text)
{
    static const char *const separators[] = {"=;:, \t\"'", "=;:,\"'"};
    const size_t ways = strchr(text, ' ') ? 2 : 1;
    for (size_t i = 0; i < ways; i++) {
        g_auto(GStrv) pieces = ck_split_list(text, separators[i]);
        for (size_t j = 0; pieces[j]; j++)
            ck_strings_add_once(paths, pieces[j]);
    }
}

GPtrArray *ck_test_paths(const CkTest *test)
{
    GPtrArray *paths = ck_strings_new();
    g_ptr_array_add(paths, g_strdup(test->command->pdata[0]));
    for (guint i = 1; i < test->command->len; i++) {
        const char *argument = test->command->pdata[i];
        g_ptr_array_add(paths, g_strdup(argument));
        if (strchr(argument, '='))
            g_ptr_array_add(paths, g_strdup(strchr(argument, '=') + 1));
        add_pieces(paths, argument);
    }
    const GPtrArray *const lists[] = {test->environment, test->environment_changes,
                                      test->required_files};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (guint i = 0; i < lists[list]->len; i++)
            add_pieces(paths, lists[list]->pdata[i]);
    return paths;
}

const char *ck_path_in_tree(const char *path, const CkTree *tree)
{
    if (!g_path_is_absolute(path))
        return NULL;
    const char *below = ck_path_below(path, ck_tree_cmake_dir(tree));
    return below ? below : ck_path_below(path, tree->dir);
}

const char *ck_test_program(const CkTest *test, const CkTree *tree)
{
    for (guint i = 0; i < test->command->len; i++) {
        const char *argument = test->command->pdata[i];
        if (ck_path_in_tree(argument, tree) && !ck_is_dir(argument))
            return argument;
    }
    return test->command->pdata[0];
}

char *ck_test_program_of_configuration(const CkTest *test, const CkTree *tree)
{
    if (!tree->configuration)
        return NULL;
    return ck_program_of_configuration(tree->dir, tree->configuration, test->dir,
                                       test->command->pdata[0]);
}

static char *find_on_path(const char *name, const char *search_path)
{
    g_auto(GStrv) dirs = ck_split_list(search_path ? search_path : "", ":");
    for (size_t i = 0; dirs[i]; i++) {
        g_autofree char *dir = g_canonicalize_filename(dirs[i], NULL);
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (ck_is_file(path) && access(path, X_OK) == 0)
            return g_steal_pointer(&path);
    }
    return NULL;
}

char *ck_test_find_executable(const char *program, const char *dir, const char *build_dir,
                              const char *configuration, const char *search_path)
{
    g_autofree char *configured =
        configuration ? ck_program_of_configuration(build_dir, configuration, dir, program) : NULL;
    if (configured)
        return ck_is_file(configured) ? g_steal_pointer(&configured) : NULL;
    g_autofree char *path = g_canonicalize_filename(program, dir);
    if (ck_is_file(path))
        return g_steal_pointer(&path);
    return strchr(program, '/') ? NULL : find_on_path(program, search_path);
}
