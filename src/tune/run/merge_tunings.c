#include "tune/run/merge_tunings.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "tune/logic/merge_inputs.h"
#include "tune/run/results.h"

enum {
    MOST_NAMED = 5
};

/* The driver keeps no record, so a task counts as finished when its logic files are whole. */
static bool add_whole_logic(const char *tuning, const char *task, GPtrArray *inputs)
{
    g_autofree char *dir = g_build_filename(tuning, "Results", task, CK_TUNE_LOGIC_DIR, NULL);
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

static bool add_driver_tuning(const char *tuning, GPtrArray *inputs, GPtrArray *missing,
                              GError **error)
{
    g_autofree char *dir = g_build_filename(tuning, "Tasks", NULL);
    g_autoptr(GPtrArray) tasks = ck_dir_list(dir, error);
    for (guint i = 0; tasks && i < tasks->len; i++) {
        g_autofree char *task = g_build_filename(dir, tasks->pdata[i], NULL);
        if (ck_is_dir(task) && !add_whole_logic(tuning, tasks->pdata[i], inputs))
            g_ptr_array_add(missing, g_strdup(tasks->pdata[i]));
    }
    return tasks != NULL;
}

static bool find_tasks(CkMergeSource *source, GPtrArray *missing, GPtrArray *sizes, GError **error)
{
    const char *input = source->path;
    g_autofree char *resolved = ck_path_resolve(input, NULL);
    g_autofree char *dir =
        g_str_has_suffix(resolved, "/Results") ? g_path_get_dirname(resolved) : g_strdup(input);
    if (ck_tuning_is_folder(dir)) {
        g_autoptr(CkTuning) tuning = ck_tuning_open(dir, error);
        source->tasks = ck_strings_new();
        return tuning && ck_tuning_results(tuning, source->tasks, missing, sizes, error);
    }
    if (!ck_dir_has(dir, "Tasks") || !ck_dir_has(dir, "Results"))
        return true;
    source->tasks = ck_strings_new();
    return add_driver_tuning(dir, source->tasks, missing, error);
}

static void clear_source(gpointer data)
{
    CkMergeSource *source = data;
    g_clear_pointer(&source->tasks, g_ptr_array_unref);
}

/* "7 tasks have no result: a, b, c, d, e, ..." */
static char *describe_missing(const GPtrArray *missing, const char *noun)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u %s%s no result", missing->len, noun,
                    missing->len == 1 ? " has" : "s have");
    for (guint i = 0; i < MIN(missing->len, MOST_NAMED); i++)
        g_string_append_printf(text, "%s %s", i ? "," : ":", (const char *)missing->pdata[i]);
    if (missing->len > MOST_NAMED)
        g_string_append_printf(text, " and %u more", missing->len - MOST_NAMED);
    return g_string_free(text, FALSE);
}

CkMergeSummary *ck_merge_with_tunings(const GPtrArray *inputs, const char *output,
                                      const CkMergeOptions *options, bool partial,
                                      GPtrArray *missing, GError **error)
{
    g_autoptr(GPtrArray) sizes = ck_strings_new();
    g_autoptr(GArray) sources = g_array_new(FALSE, TRUE, sizeof(CkMergeSource));
    g_array_set_clear_func(sources, clear_source);
    g_array_set_size(sources, inputs->len);
    bool has_logic = false;
    for (guint i = 0; i < inputs->len; i++) {
        CkMergeSource *source = &g_array_index(sources, CkMergeSource, i);
        source->path = inputs->pdata[i];
        if (!find_tasks(source, missing, sizes, error))
            return NULL;
        has_logic |= !source->tasks || source->tasks->len > 0;
    }
    if (missing->len > 0 && (!has_logic || !partial)) {
        g_autofree char *description = describe_missing(missing, "task");
        ck_error_set(error, CK_ERROR_FAILED, "%s\nFinish the run with 'ck tune run'%s.",
                     description, has_logic ? ", or merge the finished tasks with --partial" : "");
        return NULL;
    }
    if (sizes->len > 0 && !partial) {
        g_autofree char *description = describe_missing(sizes, "size");
        ck_error_set(error, CK_ERROR_FAILED, "%s\nMerge the others with --partial.", description);
        return NULL;
    }
    CkMergeSummary *summary =
        ck_merge((const CkMergeSource *)sources->data, sources->len, output, options, error);
    if (summary && missing->len > 0)
        g_ptr_array_add(summary->warnings, describe_missing(missing, "task"));
    if (summary && sizes->len > 0)
        g_ptr_array_add(summary->warnings, describe_missing(sizes, "size"));
    return summary;
}
