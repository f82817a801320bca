#include "tune/logic/merge_inputs.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

bool ck_is_yaml_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && (g_ascii_strcasecmp(dot, ".yaml") == 0 || g_ascii_strcasecmp(dot, ".yml") == 0);
}

static bool is_tensile_output(const char *dir)
{
    return ck_dir_has(dir, CK_TUNE_LOGIC_DIR) || ck_dir_has(dir, "1_BenchmarkProblems") ||
           ck_dir_has(dir, "2_BenchmarkData");
}

/* `seen` holds resolved folders, so that links cannot lead in circles. */
static bool add_folder(GPtrArray *files, const char *dir, GHashTable *seen, GError **error);

static bool add_contents(GPtrArray *files, const char *dir, GHashTable *seen, GError **error)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, error);
    if (!names)
        return false;
    const guint before = files->len;
    g_autoptr(GPtrArray) folders = ck_strings_new();
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (name[0] != '.' && ck_is_dir(path))
            g_ptr_array_add(folders, g_steal_pointer(&path));
        else if (name[0] != '.' && ck_is_yaml_name(name))
            g_ptr_array_add(files, g_steal_pointer(&path));
    }
    const bool has_own = files->len > before;
    for (guint i = 0; !has_own && i < folders->len; i++)
        if (g_hash_table_add(seen, ck_path_resolve(folders->pdata[i], NULL)) &&
            !add_folder(files, folders->pdata[i], seen, error))
            return false;
    return true;
}

static bool add_folder(GPtrArray *files, const char *dir, GHashTable *seen, GError **error)
{
    if (!is_tensile_output(dir))
        return add_contents(files, dir, seen, error);
    g_autofree char *logic = g_build_filename(dir, CK_TUNE_LOGIC_DIR, NULL);
    const guint before = files->len;
    if (ck_is_dir(logic) && !add_contents(files, logic, seen, error))
        return false;
    return files->len > before ||
           ck_fail(error, CK_ERROR_NOT_FOUND,
                   "%s has no logic file in " CK_TUNE_LOGIC_DIR "\n"
                   "Its tuning did not finish, or its config has no LibraryLogic.",
                   dir);
}

GPtrArray *ck_merge_find_inputs(const GPtrArray *inputs, const char *output, GError **error)
{
    g_autoptr(GPtrArray) files = ck_strings_new();
    for (guint i = 0; i < inputs->len; i++) {
        const char *input = inputs->pdata[i];
        const guint before = files->len;
        if (!ck_is_dir(input)) {
            g_ptr_array_add(files, g_strdup(input));
            continue;
        }
        g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_hash_table_add(seen, ck_path_resolve(output, NULL));
        if (!add_folder(files, input, seen, error))
            return NULL;
        if (files->len == before) {
            ck_error_set(error, CK_ERROR_NOT_FOUND, "%s holds no logic files (*.yaml)", input);
            return NULL;
        }
    }
    if (files->len == 0) {
        ck_error_set(error, CK_ERROR_NOT_FOUND, "there are no logic files to merge");
        return NULL;
    }
    return g_steal_pointer(&files);
}
