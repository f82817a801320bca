#include "tune/run/merge_runs.h"

#include "base/file.h"
#include "base/path.h"
#include "tune/logic/merge.h"
#include "tune/logic/merge_inputs.h"
#include "tune/run/folder.h"

/* The driver keeps no record, so a task counts as finished when its logic files are whole. */
static bool add_whole_logic(const char *run, const char *task, GPtrArray *inputs)
{
    g_autofree char *dir = g_build_filename(run, "Results", task, CK_TUNE_LOGIC_DIR, NULL);
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    const guint before = inputs->len;
    for (guint i = 0; names && i < names->len; i++) {
        if (!ck_is_yaml_name(names->pdata[i]))
            continue;
        g_ptr_array_add(inputs, g_build_filename(dir, names->pdata[i], NULL));
        if (!ck_merge_check_file(inputs->pdata[inputs->len - 1], NULL)) {
            g_ptr_array_set_size(inputs, (gint)before);
            break;
        }
    }
    return inputs->len > before;
}

static bool add_driver_run(const char *run, GPtrArray *inputs, GPtrArray *missing, GError **error)
{
    g_autofree char *dir = g_build_filename(run, "Tasks", NULL);
    g_autoptr(GPtrArray) tasks = ck_dir_list(dir, error);
    for (guint i = 0; tasks && i < tasks->len; i++) {
        g_autofree char *task = g_build_filename(dir, tasks->pdata[i], NULL);
        if (ck_is_dir(task) && !add_whole_logic(run, tasks->pdata[i], inputs))
            g_ptr_array_add(missing, g_strdup(tasks->pdata[i]));
    }
    return tasks != NULL;
}

bool ck_merge_expand_run(const char *input, GPtrArray *inputs, GPtrArray *missing, GError **error)
{
    g_autofree char *resolved = ck_path_resolve(input, NULL);
    g_autofree char *dir =
        g_str_has_suffix(resolved, "/Results") ? g_path_get_dirname(resolved) : g_strdup(input);
    if (ck_tune_is_run_folder(dir)) {
        g_autoptr(CkTuneRun) run = ck_tune_run_open(dir, error);
        return run && ck_tune_run_results(run, inputs, missing, error);
    }
    if (ck_dir_has(dir, "Tasks") && ck_dir_has(dir, "Results"))
        return add_driver_run(dir, inputs, missing, error);
    g_ptr_array_add(inputs, g_strdup(input));
    return true;
}
