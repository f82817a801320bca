#include "tree/relocate.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

static bool matches_any(const char *name, const char *patterns)
{
    g_auto(GStrv) list = g_strsplit(patterns, " ", -1);
    for (size_t i = 0; list[i]; i++)
        if (g_pattern_match_simple(list[i], name))
            return true;
    return false;
}

static bool is_in_build(const CkTree *tree, const char *path)
{
    return ck_path_below(path, tree->dir) || ck_path_below(path, ck_tree_cmake_dir(tree));
}

static bool names_output(const char *name)
{
    return matches_any(name, "*OUTPUT_DIRECTORY* *OUTPUT_PATH FETCHCONTENT_BASE_DIR");
}

static bool holds_package(const char *dir)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++)
        if (matches_any(names->pdata[i], "*Config.cmake *-config.cmake"))
            return true;
    return false;
}

bool ck_is_package_dir(const CkTree *tree, const char *path)
{
    return holds_package(path) && !is_in_build(tree, path);
}

/* A toolchain or a library that lies in the checkout, but is in no commit, serves both sides. */
static bool is_shared_input(const CkTree *tree, const char *name, const char *path,
                            const char *mapped)
{
    if (*path != '/' || !g_file_test(path, G_FILE_TEST_EXISTS) || names_output(name))
        return false;
    const bool cmake_reads = matches_any(name, "CMAKE_TOOLCHAIN_FILE CMAKE_*_PATH CMAKE_PROJECT_* "
                                               "FETCHCONTENT_SOURCE_DIR_* *_ROOT");
    if (is_in_build(tree, path))
        return cmake_reads;
    if (g_file_test(mapped, G_FILE_TEST_EXISTS))
        return false;
    return cmake_reads || ck_is_file(path) || holds_package(path) ||
           matches_any(name, "*INCLUDE_DIR* *INCLUDE_PATH*");
}

/* NULL when the item is to be left out. */
static char *map_item(const CkTree *tree, const CkPathMap *map, const char *name,
                      const char *written)
{
    const bool goes_up = *written == '/' && strstr(written, "/../");
    g_autofree char *item = goes_up ? ck_path_resolve(written, NULL) : g_strdup(written);
    g_autofree char *mapped = ck_path_map_apply(map, item);
    if (!g_str_equal(mapped, item) && strstr(item, "/" CK_TREE_STATE_DIR "/launch"))
        return NULL;
    if (g_str_equal(mapped, item) && *item == '/' && names_output(name)) {
        g_autofree char *inside = g_build_filename(tree->dir, "elsewhere", item, NULL);
        return ck_path_map_apply(map, inside);
    }
    const bool stays = g_str_equal(mapped, item) || is_shared_input(tree, name, item, mapped);
    return stays ? g_strdup(written) : g_steal_pointer(&mapped);
}

char *ck_relocate_list(const CkTree *tree, const CkPathMap *map, const char *name,
                       const char *value, const char *separator)
{
    g_auto(GStrv) items = g_strsplit(value, separator, -1);
    g_autoptr(GPtrArray) mapped = ck_strings_new();
    for (size_t i = 0; items[i]; i++) {
        char *item = map_item(tree, map, name, items[i]);
        if (item)
            g_ptr_array_add(mapped, item);
    }
    return ck_strings_join(mapped, separator);
}
