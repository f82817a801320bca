#include "tune/split/split.h"

#include "format/yaml_write.h"
#include "tune/split/share.h"

/* Tasks of one group differ only in their sizes, so the rest is rendered once. */
typedef struct {
    const CkConfigGroup *group;
    GString *text; /* with one line in the place of the sizes */
    size_t line_start;
    size_t line_end;
    size_t indent;
} Frame;

struct CkSplitSource {
    CkConfig *config;
    GArray *shares; /* of CkShare, one for each task */
    Frame frame;
};

static void clear_task(gpointer data)
{
    const CkSplitTask *task = data;
    g_free(task->name);
}

void ck_split_plan_free(CkSplitPlan *plan)
{
    g_string_free(plan->source->frame.text, TRUE);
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
    *source = (CkSplitSource){.config = config, .shares = shares, .frame.text = g_string_new(NULL)};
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
        const CkSplitTask task = {.name = g_strdup_printf("%s_%04u", plan->stem, i),
                                  .problem = share->group->problem,
                                  .group = share->group->number,
                                  .sizes = share->sizes,
                                  .kernels = share->group->kernels,
                                  .cost = share->sizes * share->group->kernels};
        g_array_append_val(plan->tasks, task);
    }
    return g_steal_pointer(&plan);
}

static void render_around(GString *text, const CkConfig *config, const CkConfigGroup *group,
                          int placeholder)
{
    g_autoptr(CkYamlDoc) scratch = ck_yaml_doc_new(NULL);
    const CkYaml *item = ck_yaml_new_int(scratch, placeholder);
    const CkYaml *sizes = ck_yaml_new_collection(scratch, CK_YAML_LIST, &item, 1);
    g_string_assign(text, CK_SPLIT_TASK_MARK);
    ck_yaml_append(text, ck_config_cut(config, group, sizes, scratch));
}

/* The sizes go where two renderings differ, which no text in the config can imitate. */
static void prepare_frame(Frame *frame, const CkConfig *config, const CkConfigGroup *group)
{
    g_autoptr(GString) other = g_string_new(NULL);
    render_around(frame->text, config, group, 0);
    render_around(other, config, group, 1);
    const char *text = frame->text->str;
    size_t at = 0;
    while (text[at] && text[at] == other->str[at])
        at++;
    frame->group = group;
    frame->line_end = text[at] ? at + strlen("0\n") : at;
    while (text[at - 1] != '\n')
        at--;
    frame->line_start = at;
    frame->indent = strspn(text + at, " ");
}

static void append_indent(GString *text, const Frame *frame)
{
    g_string_append_len(text, frame->text->str + frame->line_start, (gssize)frame->indent);
}

/* The list of an entry that is just "Exact: [integers]", or NULL. */
static const CkYaml *exact_integers(const CkYaml *entry)
{
    const CkYaml *list = entry->length == 1 ? ck_yaml_get(entry, "Exact") : NULL;
    for (size_t i = 0; i < ck_yaml_length(list); i++) {
        const CkYaml *number = ck_yaml_at(list, i);
        if (number->type != CK_YAML_INT || strchr(number->text, ':'))
            return NULL;
    }
    return ck_yaml_is(list, CK_YAML_LIST) ? list : NULL;
}

/* Long configs are nearly all such entries, and libyaml would double the time of their split. */
static void append_exact(GString *text, const CkYaml *list, const Frame *frame)
{
    append_indent(text, frame);
    g_string_append(text, "- Exact: [");
    for (size_t i = 0; i < list->length; i++)
        g_string_append(i ? g_string_append(text, ", ") : text, list->items[i]->text);
    g_string_append(text, "]\n");
}

static void append_entry(GString *text, const CkYaml *entry, const Frame *frame)
{
    const CkYaml list = {
        .items = &entry, .length = 1, .type = CK_YAML_LIST, .style = CK_YAML_BLOCK};
    g_autoptr(GString) lines = g_string_new(NULL);
    ck_yaml_append(lines, &list);
    for (const char *line = lines->str; *line;) {
        const char *next = strchr(line, '\n') + 1;
        append_indent(text, frame);
        g_string_append_len(text, line, next - line);
        line = next;
    }
}

static void append_sizes(GString *text, const CkShare *share, const Frame *frame)
{
    for (guint i = 0; i < share->entries->len; i++) {
        const guint place = g_array_index(share->entries, guint, i);
        const CkYaml *entry = g_array_index(share->group->entries, CkSizeEntry, place).node;
        const CkYaml *exact = exact_integers(entry);
        if (exact)
            append_exact(text, exact, frame);
        else
            append_entry(text, entry, frame);
    }
}

char *ck_split_task_text(const CkSplitPlan *plan, guint index)
{
    const CkShare *share = &g_array_index(plan->source->shares, CkShare, index);
    Frame *frame = &plan->source->frame;
    if (frame->group != share->group)
        prepare_frame(frame, plan->source->config, share->group);
    GString *text = g_string_new_len(frame->text->str, (gssize)frame->line_start);
    if (share->group->node)
        append_sizes(text, share, frame);
    g_string_append(text, frame->text->str + frame->line_end);
    return g_string_free(text, FALSE);
}
