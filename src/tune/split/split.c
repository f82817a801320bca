#include "tune/split/split.h"

#include "format/yaml_write.h"
#include "tune/split/share.h"

enum {
    MANY_KERNELS = 500, /* minutes of compiling */
    USUAL_GPUS = 8,
};

const char *const ck_split_way_names[] = {"sizes", "kernels", NULL};

struct CkSplitSource {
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
    g_free(plan->stem);
    g_free(plan->source);
    g_array_unref(plan->tasks);
    g_free(plan->extension);
    g_free(plan);
}

static CkSplitPlan *new_plan(const char *config_path, CkConfig *config, GArray *shares)
{
    CkSplitSource *source = g_new(CkSplitSource, 1);
    *source = (CkSplitSource){.config = config, .shares = shares};
    char *stem = g_path_get_basename(config_path);
    char *dot = strrchr(stem + strspn(stem, "."), '.');
    CkSplitPlan *plan = g_new(CkSplitPlan, 1);
    *plan = (CkSplitPlan){.tasks = g_array_new(FALSE, FALSE, sizeof(CkSplitTask)),
                          .stem = stem,
                          .extension = g_strdup(dot ? dot : ""),
                          .makes_logic = ck_yaml_get(config->doc->root, "LibraryLogic") != NULL,
                          .source = source};
    if (dot)
        *dot = '\0';
    g_array_set_clear_func(plan->tasks, clear_task);
    return plan;
}

static GArray *share_out(const CkConfig *config, const CkSplitOptions *options)
{
    const guint tasks = (guint)MIN(options->tasks, G_MAXINT);
    if (options->by == CK_SPLIT_BY_KERNELS)
        return ck_share_by_kernels(config, tasks);
    if (tasks > 0)
        return ck_share_by_cost(config, tasks);
    const int64_t task_size = options->task_size ?: CK_SPLIT_DEFAULT_TASK_SIZE;
    return ck_share_by_count(config, (guint)MIN(task_size, G_MAXINT));
}

/* The client times the sizes of a GroupedGemm as one problem, so a part of them is another. */
static bool check_grouped_gemms(const char *config_path, const GArray *shares, GError **error)
{
    for (guint i = 0; i < shares->len; i++) {
        const CkShare *share = &g_array_index(shares, CkShare, i);
        if (share->entries->len < share->group->entries->len &&
            ck_yaml_truthy(share->group->problem_type, "GroupedGemm"))
            return ck_fail(error, CK_ERROR_FAILED,
                           "%s has a GroupedGemm, whose sizes are timed together and cannot be "
                           "split\nSplit its candidates instead: --tasks 8 --split-by kernels",
                           config_path);
    }
    return true;
}

CkSplitPlan *ck_split_plan(const char *config_path, const CkSplitOptions *options, GError **error)
{
    CkYamlDoc *doc = ck_yaml_load(config_path, error);
    CkConfig *config = doc ? ck_config_new(doc, error) : NULL;
    if (!config)
        return NULL;
    GArray *shares = share_out(config, options);
    g_autoptr(CkSplitPlan) plan = new_plan(config_path, config, shares);
    if (shares->len > CK_SPLIT_MAX_TASKS) {
        ck_error_set(error, CK_ERROR_LIMIT,
                     "%s makes %u tasks, more than the limit of %d\nGive a larger --task-size.",
                     config_path, shares->len, CK_SPLIT_MAX_TASKS);
        return NULL;
    }
    if (!check_grouped_gemms(config_path, shares, error))
        return NULL;
    for (guint i = 0; i < shares->len; i++) {
        const CkShare *share = &g_array_index(shares, CkShare, i);
        const CkSplitTask task = {.name = g_strdup_printf("%s_%04u", plan->stem, i),
                                  .problem = share->group->problem,
                                  .group = share->group->number,
                                  .sizes = share->sizes,
                                  .kernels = share->kernels,
                                  .cost = share->sizes * share->kernels};
        g_array_append_val(plan->tasks, task);
    }
    return g_steal_pointer(&plan);
}

guint ck_split_suggest_kernel_tasks(const CkSplitPlan *plan, const CkSplitOptions *options,
                                    double *now, double *then)
{
    *now = *then = 0;
    for (guint i = 0; i < plan->tasks->len; i++)
        *now += ck_split_task(plan, i)->kernels;
    const GArray *groups = plan->source->config->groups;
    for (guint i = 0; i < groups->len; i++)
        *then += g_array_index(groups, CkConfigGroup, i).kernels;
    const guint wanted = (guint)options->tasks ?: MAX(plan->tasks->len, USUAL_GPUS);
    const bool saves_much = *now >= 2 * *then || wanted >= 2 * plan->tasks->len;
    return options->by != CK_SPLIT_BY_KERNELS && *now >= MANY_KERNELS && saves_much ? wanted : 0;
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
    GString *text = g_string_new(CK_SPLIT_TASK_MARK);
    ck_yaml_append(text,
                   ck_config_cut(plan->source->config, share->group, share->node, sizes, doc));
    return g_string_free(text, FALSE);
}
