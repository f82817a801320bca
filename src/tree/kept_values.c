#include "tree/kept_values.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "tree/architectures.h"
#include "tree/defines.h"
#include "tree/origin.h"

bool ck_kept_values_save_copy(const CkTree *tree, GError **error)
{
    g_autofree char *cache = g_build_filename(tree->dir, "CMakeCache.txt", NULL);
    g_autofree char *copy = g_build_filename(tree->dir, CK_TREE_CACHE_COPY, NULL);
    return ck_file_copy(cache, copy, error);
}

bool ck_kept_values_remove_copy(const CkTree *tree, GError **error)
{
    g_autofree char *copy = g_build_filename(tree->dir, CK_TREE_CACHE_COPY, NULL);
    return ck_remove_tree(copy, error);
}

static void forget_options(CkChoices *choices)
{
    g_ptr_array_set_size(choices->defines, 0);
    g_ptr_array_set_size(choices->initial_caches, 0);
    g_ptr_array_set_size(choices->environment, 0);
    g_ptr_array_set_size(choices->edited, 0);
    g_ptr_array_set_size(choices->pending, 0);
    choices->gpu_guessed = false;
}

void ck_kept_values_note_edits(const CkTree *tree, CkChoices *choices)
{
    g_autofree char *path = g_build_filename(tree->dir, CK_TREE_CACHE_COPY, NULL);
    g_autoptr(GHashTable) copy = ck_tree_read_cache_file(path);
    const bool has_copy = g_hash_table_size(copy) > 0;
    if (g_hash_table_size(tree->cache) == 0) {
        /* Values are pending, and there is no copy, where ck's own CMake run was cut short. */
        if (has_copy || choices->pending->len == 0)
            forget_options(choices);
        return;
    }
    if (!has_copy && choices->pending->len > 0)
        return;
    g_autoptr(GPtrArray) entries = ck_tree_settable_entries(tree);
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *name = ck_define_name(entries->pdata[i]);
        const char *value = ck_define_value(entries->pdata[i]);
        const char *before =
            has_copy ? g_hash_table_lookup(copy, name) : ck_defines_lookup(choices->defines, name);
        if (g_strcmp0(before, value) == 0)
            continue;
        ck_strings_add_once(choices->edited, name);
        ck_defines_remove(choices->defines, name);
        if (has_copy && g_strv_contains(ck_architecture_variables, name))
            choices->gpu_guessed = false;
    }
    g_autoptr(GPtrArray) earlier_names = ck_strings_of_keys(copy);
    for (guint i = 0; i < earlier_names->len; i++)
        if (!ck_tree_value(tree, earlier_names->pdata[i]))
            ck_defines_remove(choices->defines, earlier_names->pdata[i]);
}

static bool fills_new_cache(const char *variable)
{
    return g_regex_match_simple(
        "^((C|CXX|CUDA|HIP|F|ASM|LD)FLAGS|(CUDA|HIP)HOSTCXX|CMAKE_(\\w+_LAUNCHER|INSTALL_PREFIX|"
        "CROSSCOMPILING_EMULATOR|EXPORT_COMPILE_COMMANDS|COLOR_DIAGNOSTICS))$",
        variable, G_REGEX_RAW, 0);
}

void ck_kept_values_add_environment(const CkTree *tree, CkChoices *choices, CkProc *cmake)
{
    GPtrArray *kept = choices->environment;
    if (ck_tree_is_from_other_side(tree))
        g_ptr_array_set_size(kept, 0);
    for (guint i = 0; i < kept->len; i++) {
        g_autofree char *name = ck_define_name(kept->pdata[i]);
        if (!g_getenv(name))
            ck_proc_setenv(cmake, name, ck_define_value(kept->pdata[i]));
    }
    g_auto(GStrv) names = g_listenv();
    for (size_t i = 0; names[i]; i++) {
        if (!ck_getenv(names[i]))
            ck_defines_remove(kept, names[i]);
        else if (fills_new_cache(names[i]))
            ck_defines_set(kept, names[i], ck_getenv(names[i]));
    }
}

/* CMake has joined it to the working directory of that time. */
static bool was_relative_path(const CkTree *tree, const CkChoices *choices, const char *name)
{
    const char *typed = ck_defines_lookup(choices->defines, name);
    return typed && *typed != '/' && *ck_tree_value(tree, name) == '/' &&
           g_str_has_suffix(g_hash_table_lookup(tree->types, name), "PATH");
}

/* Those that ck's options and defaults set, or that the environment gives only a new cache. */
static bool is_main_choice(const char *name)
{
    static const char *const names[] = {"CMAKE_BUILD_TYPE",
                                        "CMAKE_DEFAULT_BUILD_TYPE",
                                        "CMAKE_CONFIGURATION_TYPES",
                                        "CMAKE_TOOLCHAIN_FILE",
                                        "BUILD_TESTING",
                                        "DTYPES",
                                        NULL};
    return g_strv_contains(names, name) || g_strv_contains(ck_architecture_variables, name) ||
           g_pattern_match_simple("CMAKE_*_COMPILER", name) ||
           g_pattern_match_simple("CMAKE_*_COMPILER_ARG1", name);
}

/* A list such as a launcher's, without ck's own files. NULL when nothing else is in it. */
static char *without_own_files(const char *value)
{
    if (!strstr(value, "/" CK_TREE_STATE_DIR "/"))
        return g_strdup(value);
    g_auto(GStrv) items = ck_split_list(value, ";");
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (size_t i = 0; items[i]; i++)
        if (!strstr(items[i], "/" CK_TREE_STATE_DIR "/"))
            g_ptr_array_add(others, items[i]);
    return others->len ? ck_strings_join(others, ";") : NULL;
}

/* A moved or copied tree must not lead back to the original. */
static char *relocate(const CkTree *tree, const char *value)
{
    const char *const moves[][2] = {{ck_tree_value(tree, "CMAKE_CACHEFILE_DIR"), tree->dir},
                                    {ck_tree_value(tree, "CMAKE_HOME_DIRECTORY"), tree->root}};
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
        const char *below = moves[i][0] && *value == '/' ? ck_path_below(value, moves[i][0]) : NULL;
        if (below && !ck_same_file(moves[i][0], moves[i][1]))
            return g_build_filename(moves[i][1], below, NULL);
    }
    return g_strdup(value);
}

/* A file that has gone, or that was found on the other side of a container, is looked for again. */
static bool is_found_again(const CkTree *tree, const char *name, const char *value, bool other_side)
{
    const char *type = g_hash_table_lookup(tree->types, name);
    const bool is_program =
        g_str_equal(type, "FILEPATH") || g_pattern_match_simple("CMAKE_*_COMPILER", name);
    if (g_str_has_suffix(value, "NOTFOUND"))
        return true;
    if (g_str_equal(name, "CMAKE_MAKE_PROGRAM") && !ck_tree_is_for_ninja(tree))
        return true;
    if (*value != '/' || strchr(value, ';') || g_str_equal(name, "CMAKE_TOOLCHAIN_FILE"))
        return false;
    if (other_side && ck_path_below(value, tree->root))
        return false;
    if (is_program)
        return other_side || !g_file_test(value, G_FILE_TEST_EXISTS);
    return other_side && g_str_equal(type, "PATH") && g_str_has_suffix(name, "_DIR");
}

static void add_entry(GPtrArray *kept, const char *entry, const char *value)
{
    g_autofree char *define = g_strdup_printf("%.*s=%s", (int)strcspn(entry, "="), entry, value);
    ck_defines_add(kept, define);
}

GPtrArray *ck_kept_values_for_new_cache(const CkTree *tree, const CkChoices *choices)
{
    GPtrArray *kept = ck_strings_new();
    /* After a CMake that failed, the cache holds what it made of ck's values, compiler and all. */
    const bool never_worked = choices->pending->len > 0 && !ck_tree_is_configured(tree);
    if (never_worked)
        ck_defines_add_all(kept, choices->pending);
    const bool other_side = ck_tree_is_from_other_side(tree);
    g_autoptr(GPtrArray) entries = ck_tree_settable_entries(tree);
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *name = ck_define_name(entries->pdata[i]);
        const bool is_own =
            ck_strings_contain(choices->edited, name) || was_relative_path(tree, choices, name);
        if (!is_own && (never_worked || !is_main_choice(name)))
            continue;
        g_autofree char *own = without_own_files(ck_define_value(entries->pdata[i]));
        g_autofree char *value = own ? relocate(tree, own) : NULL;
        if (value && !is_found_again(tree, name, value, other_side))
            add_entry(kept, entries->pdata[i], value);
    }
    for (guint i = 0; i < choices->defines->len; i++) {
        g_autofree char *name = ck_define_name(choices->defines->pdata[i]);
        /* ck's own options may since have changed what a -D set. */
        if (!ck_defines_lookup(kept, name))
            ck_defines_add(kept, choices->defines->pdata[i]);
    }
    return kept;
}

/* Entries that lead into the tree itself, as FetchContent's do, would have two trees share files.
 */
GPtrArray *ck_kept_values_for_second_tree(const CkTree *tree)
{
    g_autofree char *inside = g_strconcat(ck_tree_cmake_dir(tree), "/", NULL);
    g_autoptr(GPtrArray) entries = ck_tree_settable_entries(tree);
    GPtrArray *kept = ck_strings_new();
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *name = ck_define_name(entries->pdata[i]);
        g_autofree char *value = without_own_files(ck_define_value(entries->pdata[i]));
        if (value && !strstr(value, inside) && !is_found_again(tree, name, value, false) &&
            !g_str_has_suffix(name, "_COMPILER_LAUNCHER"))
            add_entry(kept, entries->pdata[i], value);
    }
    return kept;
}

void ck_kept_values_drop_compilers(GPtrArray *kept, const CkChoices *choices)
{
    for (guint i = kept->len; i-- > 0;) {
        const char *define = kept->pdata[i];
        g_autofree char *name = ck_define_name(define);
        const bool is_tool = g_pattern_match_simple("CMAKE_*:FILEPATH=*", define) ||
                             g_pattern_match_simple("CMAKE_*_COMPILER", name) ||
                             g_pattern_match_simple("CMAKE_*_COMPILER_ARG1", name);
        if (is_tool && !ck_defines_lookup(choices->defines, name) &&
            !g_str_equal(name, "CMAKE_MAKE_PROGRAM") && !g_str_equal(name, "CMAKE_TOOLCHAIN_FILE"))
            g_ptr_array_remove_index(kept, i);
    }
}

/* ck gives a preset's value to the other names for the same thing. */
static void drop_value(GPtrArray *kept, const char *name, const char *value)
{
    static const char *const types[] = {"CMAKE_BUILD_TYPE", "CMAKE_DEFAULT_BUILD_TYPE", NULL};
    const char *const alone[] = {name, NULL};
    const char *const *names = g_strv_contains(types, name) ? types : alone;
    if (g_strv_contains(ck_architecture_variables, name))
        names = ck_architecture_variables;
    for (; *names; names++)
        if (g_strcmp0(ck_defines_lookup(kept, *names), value) == 0)
            ck_defines_remove(kept, *names);
}

void ck_kept_values_drop_preset(GPtrArray *kept, const CkChoices *choices)
{
    static const char *const derived[] = {"CMAKE_TOOLCHAIN_FILE", "CMAKE_CONFIGURATION_TYPES"};
    ck_kept_values_drop_compilers(kept, choices);
    for (size_t i = 0; i < G_N_ELEMENTS(derived); i++)
        if (!ck_defines_lookup(choices->defines, derived[i]))
            ck_defines_remove(kept, derived[i]);
    for (guint i = 0; i < choices->preset_values->len; i++) {
        const char *define = choices->preset_values->pdata[i];
        g_autofree char *name = ck_define_name(define);
        if (!ck_defines_lookup(choices->defines, name))
            drop_value(kept, name, ck_define_value(define));
    }
}
