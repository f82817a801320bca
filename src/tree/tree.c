#include "tree/tree.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "format/json.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    ORIGIN_FORMAT = 1
};

bool ck_tree_is_configured(const char *build_dir)
{
    return ck_dir_has(build_dir, "build.ninja");
}

/* NAME:TYPE=value, where a name with odd characters is in double quotes, and a value with blanks
 * at its end in single ones. */
static void add_entry(GHashTable *cache, const char *line)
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
    g_hash_table_replace(cache, g_strndup(name, name_length),
                         g_strndup(value + quotes, length - 2 * quotes));
}

GHashTable *ck_tree_read_cache(const char *build_dir)
{
    GHashTable *cache = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *path = g_build_filename(build_dir, "CMakeCache.txt", NULL);
    g_autofree char *text = ck_file_read_text(path, 64 * CK_MIB, NULL);
    for (char *rest = text; rest;)
        add_entry(cache, strsep(&rest, "\n"));
    return cache;
}

/* Not from the cache: a project may choose its configurations in plain variables. */
char *ck_tree_configuration(const char *build_dir)
{
    static const char marker[] = "\ninclude CMakeFiles/impl-";
    g_autofree char *path = g_build_filename(build_dir, "build.ninja", NULL);
    g_auto(CkFd) file = open(path, O_RDONLY | O_CLOEXEC);
    char head[4096] = "";
    if (file < 0 || read(file, head, sizeof head - 1) < 0)
        return NULL;
    const char *line = strstr(head, marker);
    const char *name = line ? line + strlen(marker) : NULL;
    const char *end = name ? strstr(name, ".ninja\n") : NULL;
    return end ? g_strndup(name, (size_t)(end - name)) : NULL;
}

/* Each line is ".../CMakeFiles/TARGET.dir". */
GHashTable *ck_tree_target_dirs(const char *build_dir)
{
    static const char suffix[] = ".dir";
    GHashTable *dirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *path = g_build_filename(build_dir, "CMakeFiles/TargetDirectories.txt", NULL);
    g_autofree char *text = ck_file_read_text(path, 256 * CK_MIB, NULL);
    for (char *rest = text; rest;) {
        const char *line = strsep(&rest, "\n");
        const char *slash = strrchr(line, '/');
        if (slash && g_str_has_suffix(slash, suffix))
            g_hash_table_replace(dirs, g_strndup(slash + 1, strlen(slash + 1) - strlen(suffix)),
                                 g_strdup(line));
    }
    return dirs;
}

bool ck_tree_record_origin(const char *build_dir, GError **error)
{
    g_autofree char *dir = g_build_filename(build_dir, CK_TREE_STATE_DIR, NULL);
    g_autofree char *path = g_build_filename(build_dir, CK_TREE_ORIGIN, NULL);
    g_autoptr(CkJson) origin = ck_json_new_stored(ORIGIN_FORMAT);
    ck_json_add_string(origin, "container", ck_getenv(CK_INSIDE_VARIABLE));
    return ck_dir_make(dir, error) && ck_json_save(origin, path, error);
}

char *ck_tree_origin_container(const char *build_dir)
{
    g_autofree char *path = g_build_filename(build_dir, CK_TREE_ORIGIN, NULL);
    g_autoptr(CkJson) origin = ck_json_load_stored(path, ORIGIN_FORMAT, NULL);
    return g_strdup(ck_json_string(origin, "container"));
}
