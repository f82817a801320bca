#include "tune/logic/merge_inputs.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "tune/logic/header.h"

typedef struct {
    GPtrArray *inputs;
    GHashTable *library;
    GHashTable *seen; /* resolved folders, so that links cannot lead in circles */
} Search;

bool ck_is_yaml_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && (g_ascii_strcasecmp(dot, ".yaml") == 0 || g_ascii_strcasecmp(dot, ".yml") == 0);
}

bool ck_merge_is_one_file(const char *output)
{
    return ck_is_yaml_name(output) && !ck_is_dir(output);
}

char *ck_merge_output_path(const char *output, const char *name)
{
    return g_build_filename(output, ck_merge_is_one_file(output) ? NULL : name, NULL);
}

GBytes *ck_merge_read(const char *path, GError **error)
{
    size_t length = 0;
    char *text = ck_file_read(path, CK_YAML_MAX_FILE_BYTES, &length, error);
    return text ? g_bytes_new_take(g_realloc(text, length + 1), length) : NULL;
}

static void free_input(gpointer data)
{
    CkMergeInput *input = data;
    g_free(input->path);
    g_free(input->name);
    g_clear_pointer(&input->text, g_bytes_unref);
    g_clear_pointer(&input->logic, ck_logic_free);
    g_clear_pointer(&input->library, g_hash_table_unref);
    g_free(input);
}

GPtrArray *ck_merge_inputs_new(void)
{
    return g_ptr_array_new_with_free_func(free_input);
}

CkMergeInput *ck_merge_inputs_add_file(GPtrArray *inputs, const char *path)
{
    CkMergeInput *input = g_new(CkMergeInput, 1);
    *input = (CkMergeInput){.path = g_strdup(path), .name = g_path_get_basename(path), .files = 1};
    g_ptr_array_add(inputs, input);
    return input;
}

CkLogic *ck_merge_input_parse(CkMergeInput *input, GError **error)
{
    if (input->logic)
        return g_steal_pointer(&input->logic);
    if (!input->text)
        input->text = ck_merge_read(input->path, error);
    return input->text ? ck_logic_parse(input->text, input->path, error) : NULL;
}

static bool is_tensile_output(const char *dir)
{
    return ck_dir_has(dir, CK_TUNE_LOGIC_DIR) || ck_dir_has(dir, "1_BenchmarkProblems") ||
           ck_dir_has(dir, "2_BenchmarkData");
}

static bool add_tensile_output(GPtrArray *inputs, const char *dir, GError **error)
{
    g_autofree char *logic = g_build_filename(dir, CK_TUNE_LOGIC_DIR, NULL);
    g_autoptr(GPtrArray) names = ck_is_dir(logic) ? ck_dir_list(logic, error) : ck_strings_new();
    if (!names)
        return false;
    const guint before = inputs->len;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(logic, name, NULL);
        if (name[0] != '.' && ck_is_yaml_name(name))
            ck_merge_inputs_add_file(inputs, path)->is_partial = true;
    }
    return inputs->len > before ||
           ck_fail(error, CK_ERROR_NOT_FOUND,
                   "%s has no logic file in " CK_TUNE_LOGIC_DIR "\n"
                   "Its tuning did not finish, or its config has no LibraryLogic.",
                   dir);
}

/* `below` is where `dir` lies in the folder that was named. */
static bool add_folder(const Search *search, const char *dir, const char *below, GError **error)
{
    if (is_tensile_output(dir))
        return add_tensile_output(search->inputs, dir, error);
    g_autoptr(GPtrArray) names = ck_dir_list(dir, error);
    if (!names)
        return false;
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (name[0] == '.')
            continue;
        if (ck_is_dir(path)) {
            g_ptr_array_add(folders, names->pdata[i]);
        } else if (ck_is_yaml_name(name)) {
            CkMergeInput *input = ck_merge_inputs_add_file(search->inputs, path);
            g_free(input->name);
            input->name = g_build_filename(below, name, NULL);
            input->library = g_hash_table_ref(search->library);
            g_hash_table_add(search->library, g_strdup(input->name));
        }
    }
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *path = g_build_filename(dir, folders->pdata[i], NULL);
        g_autofree char *deeper = g_build_filename(below, folders->pdata[i], NULL);
        if (g_hash_table_add(search->seen, ck_path_resolve(path, NULL)) &&
            !add_folder(search, path, deeper, error))
            return false;
    }
    return true;
}

/* Whether the file lies one folder down, and that folder has no name that libraries use. */
static bool lies_like_a_part(const CkMergeInput *input)
{
    static const char *const library_folders[] = {"equality",     "gridbased",  "freesize", "range",
                                                  "experimental", "prediction", NULL};
    const char *slash = strchr(input->name, '/');
    if (!slash || strchr(slash + 1, '/'))
        return false;
    g_autofree char *folder = g_ascii_strdown(input->name, slash - input->name);
    return !g_strv_contains(library_folders, folder) && !g_str_has_prefix(folder, "asm_");
}

static void free_header(gpointer header)
{
    ck_logic_header_free(header);
}

/* A library's subfolders repeat a name for other hardware or another library type. Those of a
 * tuning repeat it for more sizes of the same thing. */
static bool are_partial_results(CkMergeInput *const *files, guint count)
{
    for (guint i = 0; i < count; i++)
        if (!files[i]->is_partial && !lies_like_a_part(files[i]))
            return false;
    g_autoptr(GHashTable) headers =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_header);
    guint repeats = 0;
    for (guint i = 0; i < count; i++) {
        if (files[i]->is_partial)
            continue;
        g_autoptr(CkLogic) logic = ck_merge_input_parse(files[i], NULL);
        g_autofree char *name = g_path_get_basename(files[i]->name);
        const CkLogicHeader *first = g_hash_table_lookup(headers, name);
        if (!logic || (first && !ck_logic_header_fits(first, logic)))
            return false;
        if (first)
            repeats++;
        else
            g_hash_table_insert(headers, g_steal_pointer(&name), ck_logic_header_new(logic));
        /* The merge holds the bases and one more file anyway. The others are read again. */
        if (!first || repeats == 1)
            files[i]->logic = g_steal_pointer(&logic);
        else
            g_clear_pointer(&files[i]->text, g_bytes_unref);
    }
    return repeats > 0;
}

static void make_partial(CkMergeInput *input)
{
    g_free(input->name);
    input->name = g_path_get_basename(input->path);
    input->is_partial = true;
    g_clear_pointer(&input->library, g_hash_table_unref);
}

bool ck_merge_inputs_add(GPtrArray *inputs, const char *path, const char *output, GError **error)
{
    if (!ck_is_dir(path)) {
        ck_merge_inputs_add_file(inputs, path);
        return true;
    }
    g_autoptr(GHashTable) library = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(seen, ck_path_resolve(output, NULL));
    const bool is_output = !g_hash_table_add(seen, ck_path_resolve(path, NULL));
    const guint first = inputs->len;
    if (!add_folder(&(Search){inputs, library, seen}, path, "", error))
        return false;
    if (inputs->len == first)
        return ck_fail(error, CK_ERROR_NOT_FOUND, "%s holds no logic files (*.yaml)", path);
    CkMergeInput *const *files = (CkMergeInput *const *)inputs->pdata + first;
    const guint count = inputs->len - first;
    if (ck_merge_is_one_file(output) || (!is_output && are_partial_results(files, count)))
        for (guint i = 0; i < count; i++)
            make_partial(files[i]);
    return true;
}
