#include "builder/built_files.h"

#include "base/path.h"
#include "builder/ninja_log.h"
#include "graph/file_kinds.h"
#include "graph/manifest.h"

static off_t file_size(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) ? info.st_size : -1;
}

/* Whatever program does the copying, its command names the copy or its folder. */
static void add_copies(GHashTable *files, const CkTree *tree, const char *command, const char *name)
{
    g_autofree char *output = g_canonicalize_filename(name, tree->dir);
    g_autofree char *base = g_path_get_basename(name);
    const off_t size = file_size(output);
    g_auto(GStrv) words = NULL;
    if (size <= 0 || !g_shell_parse_argv(command, NULL, &words, NULL))
        return;
    const char *dir = tree->dir;
    for (guint i = 1; words[i]; i++) {
        if (g_str_equal(words[i - 1], "cd") && g_path_is_absolute(words[i]))
            dir = words[i];
        g_autofree char *path = g_canonicalize_filename(words[i], dir);
        g_autofree char *inner = ck_is_dir(path) ? g_build_filename(path, base, NULL) : NULL;
        const char *copy = inner ? inner : path;
        if (file_size(copy) == size && !g_hash_table_contains(files, copy) &&
            !ck_same_file(copy, output))
            g_hash_table_insert(files, g_strdup(copy), g_strdup(name));
    }
}

static void add_all_copies(GHashTable *files, const CkTree *tree)
{
    g_autoptr(GList) names = g_hash_table_get_values(files);
    g_autoptr(CkManifest) manifest = names ? ck_manifest_load(tree->dir, NULL) : NULL;
    for (const GList *name = names; manifest && name; name = name->next) {
        const CkStep *step = ck_manifest_node(manifest, name->data)->step;
        g_autofree char *command = step ? ck_manifest_post_build(manifest, step) : NULL;
        if (command)
            add_copies(files, tree, command, name->data);
    }
}

GHashTable *ck_built_files_list(const CkTree *tree)
{
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) log = ck_ninja_log_read(tree->dir);
    GHashTableIter outputs;
    g_hash_table_iter_init(&outputs, log);
    for (gpointer name; g_hash_table_iter_next(&outputs, &name, NULL);) {
        /* CMake gives a custom command's output a second, absolute name. */
        if (ck_path_below(name, ck_tree_cmake_dir(tree)) ||
            ck_file_name_matches(name, "*.o *.a *.cmake *.ninja"))
            continue;
        g_hash_table_replace(files, g_canonicalize_filename(name, tree->dir), g_strdup(name));
    }
    add_all_copies(files, tree);
    return files;
}
