#include "tree/tree.h"

#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

/* NAME:TYPE=value, where a name with odd characters is in double quotes, and a value with blanks
 * at its end in single ones. */
static void add_entry(GHashTable *values, GHashTable *types, const char *line)
{
    if (*line == '#' || g_str_has_prefix(line, "//"))
        return;
    const bool quoted = *line == '"';
    const char *name = line + quoted;
    const size_t name_length = strcspn(name, quoted ? "\"" : ":=");
    const char *equals = strchr(name + name_length, '=');
    if (!equals)
        return;
    const char *value = equals + 1;
    const size_t length = strlen(value);
    const size_t quotes = length >= 2 && value[0] == '\'' && value[length - 1] == '\'';
    const char *type = name + name_length + strspn(name + name_length, "\":");
    g_hash_table_replace(types, g_strndup(name, name_length),
                         g_strndup(type, (size_t)(equals - type)));
    g_hash_table_replace(values, g_strndup(name, name_length),
                         g_strndup(value + quotes, length - 2 * quotes));
}

static void read_entries(const char *path, GHashTable *values, GHashTable *types)
{
    g_autofree char *text = ck_file_read_text(path, 64 * CK_MIB, NULL);
    for (char *rest = text; rest;)
        add_entry(values, types, strsep(&rest, "\n"));
}

GHashTable *ck_tree_read_cache_file(const char *path)
{
    GHashTable *values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    read_entries(path, values, types);
    return values;
}

static char *text_between(const char *text, const char *before, const char *after)
{
    const char *found = strstr(text, before);
    const char *start = found ? found + strlen(before) : NULL;
    const char *end = start ? strstr(start, after) : NULL;
    return end ? g_strndup(start, (size_t)(end - start)) : NULL;
}

/* Not from the cache: a project may choose its configurations in plain variables. */
static void read_build_type(CkTree *tree)
{
    g_clear_pointer(&tree->configuration, g_free);
    g_clear_pointer(&tree->build_type, g_free);
    g_autofree char *path = g_build_filename(tree->dir, "build.ninja", NULL);
    g_auto(CkFd) file = open(path, O_RDONLY | O_CLOEXEC);
    char head[4096] = "";
    if (file < 0 || read(file, head, sizeof head - 1) < 0)
        return;
    tree->configuration = text_between(head, "\ninclude CMakeFiles/impl-", ".ninja\n");
    tree->build_type = text_between(head, "\n# Configurations: ", "\n");
}

static bool is_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

void ck_tree_reload(CkTree *tree)
{
    read_build_type(tree);

    g_autofree char *path = g_build_filename(tree->dir, "CMakeCache.txt", NULL);
    struct stat now = {0};
    if (stat(path, &now) == 0 && is_same_version(&now, &tree->cache_file))
        return;
    tree->cache_file = now;
    g_hash_table_remove_all(tree->cache);
    g_hash_table_remove_all(tree->types);
    read_entries(path, tree->cache, tree->types);
}

CkTree *ck_tree_new(const char *root, const char *dir)
{
    CkTree *tree = g_new(CkTree, 1);
    *tree = (CkTree){
        .root = g_strdup(root),
        .dir = g_strdup(dir),
        .cache = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .lock = -1,
    };
    ck_tree_reload(tree);
    return tree;
}

void ck_tree_free(CkTree *tree)
{
    ck_tree_unlock(tree);
    g_free(tree->root);
    g_free(tree->dir);
    g_hash_table_unref(tree->cache);
    g_hash_table_unref(tree->types);
    g_free(tree->configuration);
    g_free(tree->build_type);
    g_clear_pointer(&tree->preset, ck_preset_free);
    g_clear_pointer(&tree->build_preset, ck_preset_free);
    g_clear_pointer(&tree->test_preset, ck_preset_free);
    g_free(tree);
}

const char *ck_tree_value(const CkTree *tree, const char *name)
{
    return g_hash_table_lookup(tree->cache, name);
}

const char *ck_tree_cmake_dir(const CkTree *tree)
{
    const char *dir = ck_tree_value(tree, "CMAKE_CACHEFILE_DIR");
    return dir ? dir : tree->dir;
}

const char *ck_tree_build_type(const CkTree *tree)
{
    if (tree->configuration)
        return tree->configuration;
    return tree->build_type ? tree->build_type : ck_tree_value(tree, "CMAKE_BUILD_TYPE");
}

GPtrArray *ck_tree_settable_entries(const CkTree *tree)
{
    g_autoptr(GPtrArray) names = ck_strings_of_keys(tree->cache);
    GPtrArray *entries = ck_strings_new();
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        const char *type = g_hash_table_lookup(tree->types, name);
        if (g_str_equal(type, "INTERNAL") || g_str_equal(type, "STATIC") || strpbrk(name, ":="))
            continue;
        const bool has_type = *type && !g_str_equal(type, "UNINITIALIZED");
        g_ptr_array_add(entries, g_strconcat(name, has_type ? ":" : "", has_type ? type : "", "=",
                                             ck_tree_value(tree, name), NULL));
    }
    return entries;
}

bool ck_tree_is_for_ninja(const CkTree *tree)
{
    const char *generator = ck_tree_value(tree, "CMAKE_GENERATOR");
    return !generator || strstr(generator, "Ninja");
}

bool ck_tree_is_configured(const CkTree *tree)
{
    const bool lost_cache =
        g_hash_table_size(tree->cache) == 0 && ck_dir_has(tree->dir, "CMakeFiles/rules.ninja");
    return !lost_cache && ck_dir_has(tree->dir, "build.ninja");
}

bool ck_tree_lock(CkTree *tree, GError **error)
{
    if (tree->lock >= 0)
        return true;
    g_autofree char *dir = g_build_filename(tree->dir, CK_TREE_STATE_DIR, NULL);
    g_autofree char *path = g_build_filename(tree->dir, CK_TREE_LOCK, NULL);
    g_autofree char *note =
        g_strdup_printf("Waiting for another ck to finish in %s: two at once would overwrite "
                        "each other's files.",
                        tree->dir);
    /* The one we waited for may have removed the whole tree. */
    while (ck_dir_make(dir, error)) {
        g_autoptr(GError) cause = NULL;
        if (ck_lock_take(path, note, &tree->lock, &cause)) {
            ck_tree_reload(tree);
            return true;
        }
        if (!g_error_matches(cause, CK_ERROR, CK_ERROR_NOT_FOUND) ||
            g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            break;
        }
    }
    return false;
}

void ck_tree_unlock(CkTree *tree)
{
    ck_fd_close(&tree->lock);
}
