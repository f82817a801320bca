#include "tune/split/split.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/path.h"
#include "base/signals.h"
#include "format/yaml_write.h"
#include "tune/split/share.h"

#define TASK_MARK "# A task written by ck tune split, format 1\n"

struct CkSplitSource {
    char *stem;
    CkConfig *config;
    GArray *shares; /* of CkShare, one for each task */
};

static void clear_task(gpointer data)
{
    const CkSplitTask *task = data;
    g_free(task->name);
}

void ck_split_plan_free(CkSplitPlan *plan)
{
    g_array_unref(plan->source->shares);
    ck_config_free(plan->source->config);
    g_free(plan->source->stem);
    g_free(plan->source);
    g_array_unref(plan->tasks);
    g_free(plan->extension);
    g_free(plan);
}

static CkSplitPlan *new_plan(const char *config_path, CkConfig *config, GArray *shares)
{
    CkSplitSource *source = g_new(CkSplitSource, 1);
    *source = (CkSplitSource){
        .stem = g_path_get_basename(config_path), .config = config, .shares = shares};
    char *dot = strrchr(source->stem + strspn(source->stem, "."), '.');
    CkSplitPlan *plan = g_new(CkSplitPlan, 1);
    *plan = (CkSplitPlan){.tasks = g_array_new(FALSE, FALSE, sizeof(CkSplitTask)),
                          .extension = g_strdup(dot ? dot : ""),
                          .makes_logic = ck_yaml_get(config->doc->root, "LibraryLogic") != NULL,
                          .source = source};
    if (dot)
        *dot = '\0';
    g_array_set_clear_func(plan->tasks, clear_task);
    return plan;
}

CkSplitPlan *ck_split_plan(const char *config_path, const CkSplitOptions *options, GError **error)
{
    CkYamlDoc *doc = ck_yaml_load(config_path, error);
    CkConfig *config = doc ? ck_config_new(doc, error) : NULL;
    if (!config)
        return NULL;
    const int64_t task_size =
        options->task_size > 0 ? options->task_size : CK_SPLIT_DEFAULT_TASK_SIZE;
    GArray *shares = options->tasks > 0
                         ? ck_share_by_cost(config, (guint)MIN(options->tasks, G_MAXINT))
                         : ck_share_by_count(config, (guint)MIN(task_size, G_MAXINT));
    g_autoptr(CkSplitPlan) plan = new_plan(config_path, config, shares);
    if (shares->len > CK_SPLIT_MAX_TASKS) {
        ck_error_set(error, CK_ERROR_LIMIT,
                     "%s makes %u tasks, more than the limit of %d\nGive a larger --task-size.",
                     config_path, shares->len, CK_SPLIT_MAX_TASKS);
        return NULL;
    }
    for (guint i = 0; i < shares->len; i++) {
        const CkShare *share = &g_array_index(shares, CkShare, i);
        const CkSplitTask task = {.name = g_strdup_printf("%s_%04u", plan->source->stem, i),
                                  .problem = share->group->problem,
                                  .group = share->group->number,
                                  .sizes = share->sizes,
                                  .kernels = share->group->kernels,
                                  .cost = share->sizes * share->group->kernels};
        g_array_append_val(plan->tasks, task);
    }
    return g_steal_pointer(&plan);
}

char *ck_split_task_text(const CkSplitPlan *plan, guint index)
{
    const CkShare *share = &g_array_index(plan->source->shares, CkShare, index);
    g_autofree const CkYaml **entries = g_new(const CkYaml *, share->entries->len);
    for (guint i = 0; i < share->entries->len; i++) {
        const guint place = g_array_index(share->entries, guint, i);
        entries[i] = g_array_index(share->group->entries, CkSizeEntry, place).node;
    }
    g_autoptr(CkYamlDoc) doc = ck_yaml_doc_new(NULL);
    const CkYaml *sizes = ck_yaml_new_collection(doc, CK_YAML_LIST, entries, share->entries->len);
    GString *text = g_string_new(TASK_MARK);
    ck_yaml_append(text, ck_config_cut(plan->source->config, share->group, sizes, doc));
    return g_string_free(text, FALSE);
}

char *ck_split_task_path(const CkSplitPlan *plan, const char *dir, guint index)
{
    g_autofree char *name = g_strconcat(ck_split_task(plan, index)->name, plan->extension, NULL);
    return g_build_filename(dir, name, NULL);
}

/* Replacing a file waits for the disk, so one that is right already is left alone. */
static bool write_task(const char *path, const char *text, GError **error)
{
    g_autofree char *old = ck_is_file(path) ? ck_file_read(path, strlen(text), NULL, NULL) : NULL;
    return g_strcmp0(old, text) == 0 || ck_file_write(path, text, -1, error);
}

static bool write_tasks(const CkSplitPlan *plan, const char *dir, bool nested, GError **error)
{
    for (guint i = 0; i < plan->tasks->len; i++) {
        const char *name = ck_split_task(plan, i)->name;
        g_autofree char *folder = g_build_filename(dir, nested ? name : NULL, NULL);
        g_autofree char *path =
            g_strconcat(folder, "/", name, nested ? ".yaml" : plan->extension, NULL);
        g_autofree char *text = ck_split_task_text(plan, i);
        if (!ck_signals_check(error) || (nested && !ck_dir_make(folder, error)) ||
            !write_task(path, text, error))
            return false;
    }
    return true;
}

bool ck_split_write(const CkSplitPlan *plan, const char *dir, CkSplitLayout layout, GError **error)
{
    if (ck_dry_run())
        return true;
    ck_signals_hold();
    const bool nested = layout == CK_SPLIT_NESTED;
    const bool written = ck_dir_make(dir, error) && write_tasks(plan, dir, nested, error);
    ck_signals_release();
    return written;
}

static bool is_stale_name(const CkSplitPlan *plan, const char *name)
{
    const size_t stem_length = strlen(plan->source->stem);
    if (!g_str_has_prefix(name, plan->source->stem) || name[stem_length] != '_')
        return false;
    const char *number = name + stem_length + 1;
    const size_t digits = strspn(number, "0123456789");
    return digits >= 4 && g_str_equal(number + digits, plan->extension) &&
           g_ascii_strtoull(number, NULL, 10) >= plan->tasks->len;
}

bool ck_split_remove_stale(const CkSplitPlan *plan, const char *dir, GPtrArray *removed,
                           GPtrArray *foreign, GError **error)
{
    if (!ck_is_dir(dir))
        return true;
    g_autoptr(GPtrArray) names = ck_dir_list(dir, error);
    for (guint i = 0; names && i < names->len; i++) {
        if (!is_stale_name(plan, names->pdata[i]))
            continue;
        char *path = g_build_filename(dir, names->pdata[i], NULL);
        g_autofree char *text =
            ck_is_file(path) ? ck_file_read(path, CK_YAML_MAX_FILE_BYTES, NULL, NULL) : NULL;
        const bool ours = text && g_str_has_prefix(text, TASK_MARK);
        g_ptr_array_add(ours ? removed : foreign, path);
        if (ours && !ck_dry_run() && !ck_remove_tree(path, error))
            return false;
    }
    return names != NULL;
}
