#include "graph/targets.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "tree/tree.h"

/* CMake may have run in a container, where the tree has another path. */
static char *find_object_dir(const char *build_dir, const char *listed)
{
    g_autoptr(GHashTable) cache = ck_tree_read_cache(build_dir);
    const char *configured_at = g_hash_table_lookup(cache, "CMAKE_CACHEFILE_DIR");
    const char *below =
        listed ? ck_path_below(listed, configured_at ? configured_at : build_dir) : NULL;
    return below ? g_build_filename(build_dir, below, NULL) : NULL;
}

static char *find_product_in(const char *dir, const char *configuration, const char *target)
{
    static const char *const affixes[][2] = {{"", ""}, {"lib", ".so"}, {"lib", ".a"}};
    for (size_t i = 0; i < G_N_ELEMENTS(affixes); i++) {
        g_autofree char *name = g_strconcat(affixes[i][0], target, affixes[i][1], NULL);
        g_autofree char *path = g_build_filename(dir, configuration, name, NULL);
        if (ck_is_file(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static char *find_product(const char *build_dir, const char *object_dir, const char *configuration,
                          const char *target)
{
    static const char *const shared_dirs[] = {"bin", "lib", "lib64", NULL};
    g_autofree char *own_dir = object_dir ? g_canonicalize_filename("../..", object_dir) : NULL;
    char *product = own_dir ? find_product_in(own_dir, configuration, target) : NULL;
    for (size_t i = 0; !product && i < G_N_ELEMENTS(shared_dirs); i++) {
        g_autofree char *dir = g_build_filename(build_dir, shared_dirs[i], NULL);
        product = find_product_in(dir, configuration, target);
    }
    return product;
}

static void add_objects(const char *dir, GPtrArray *paths)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        if (ck_is_dir(path) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            add_objects(path, paths);
        else if (g_str_has_suffix(path, ".o"))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
}

bool ck_target_files(const char *build_dir, const char *target, GPtrArray *paths, GError **error)
{
    g_autoptr(GHashTable) targets = ck_tree_target_dirs(build_dir);
    g_autofree char *object_dir = find_object_dir(build_dir, g_hash_table_lookup(targets, target));
    g_autofree char *configuration = ck_tree_configuration(build_dir);
    char *product = find_product(build_dir, object_dir, configuration ? configuration : "", target);
    g_autofree char *objects =
        object_dir ? g_build_filename(object_dir, configuration, NULL) : NULL;
    const guint count_before = paths->len;
    if (product)
        g_ptr_array_add(paths, product);
    else if (objects)
        add_objects(objects, paths);
    if (paths->len > count_before)
        return true;

    g_autofree char *shown = ck_path_display(build_dir);
    if (object_dir)
        return ck_fail(
            error, CK_ERROR_NOT_FOUND,
            "target '%s' has no program, library or objects in %s\nBuild it first: ck build %s",
            target, shown, target);
    ck_error_set(error, CK_ERROR_NOT_FOUND, "'%s' is neither a file nor a target in %s", target,
                 shown);
    g_autoptr(GPtrArray) names = ck_strings_of_keys(targets);
    ck_error_suggest(error, target, names);
    ck_error_hint(error, "'ck build --list' shows the targets.");
    return false;
}
