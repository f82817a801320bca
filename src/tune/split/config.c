#include "tune/split/config.h"

#include "tune/split/cost.h"

#define PROBLEMS "BenchmarkProblems"
#define FINAL "BenchmarkFinalParameters"
#define SIZES "ProblemSizes"
#define MIN_STRIDE "MinStride"

/* Tensile's default is the range [64, 64, 64, 512], square. */
enum {
    DEFAULT_SIZES = 4
};

static void clear_group(gpointer data)
{
    const CkConfigGroup *group = data;
    g_array_unref(group->entries);
}

void ck_config_free(CkConfig *config)
{
    g_array_unref(config->groups);
    ck_yaml_doc_free(config->doc);
    g_free(config);
}

static void add_entry(GArray *entries, const CkYaml *node, double sizes)
{
    const CkSizeEntry entry = {node, sizes};
    g_array_append_val(entries, entry);
}

/* MinStride may share a mapping with a size; it becomes an entry of its own. */
static bool read_entry(CkYamlDoc *doc, const CkYaml *node, GArray *entries, GError **error)
{
    if (!ck_yaml_is(node, CK_YAML_MAP) || node->length == 0)
        return ck_yaml_fail(error, doc, node,
                            "an entry of " SIZES " must be like 'Exact: [...]' or 'Range: [...]'");
    const CkYaml *stride = ck_yaml_get(node, MIN_STRIDE);
    if (stride) {
        const CkYaml *empty = ck_yaml_new_collection(doc, CK_YAML_MAP, NULL, 0);
        add_entry(entries, ck_yaml_with(doc, empty, MIN_STRIDE, stride), 0);
        node = ck_yaml_with(doc, node, MIN_STRIDE, NULL);
    }
    const CkYaml *range = ck_yaml_get(node, "Range");
    double range_sizes = 1;
    if (range && !ck_cost_count_range(doc, range, &range_sizes, error))
        return false;
    if (node->length > 0)
        add_entry(entries, node, node->length - 1 + range_sizes);
    return true;
}

static bool read_sizes(CkYamlDoc *doc, const CkConfigGroup *group, GError **error)
{
    const CkYaml *final = ck_yaml_get(group->node, FINAL);
    const CkYaml *sizes = ck_yaml_get(ck_yaml_at(final, 0), SIZES);
    if (!ck_yaml_is(group->node, CK_YAML_MAP))
        return ck_yaml_fail(error, doc, group->node, "a group must be a mapping");
    if (!final) {
        add_entry(group->entries, NULL, DEFAULT_SIZES);
        return true;
    }
    if (!ck_yaml_is(final, CK_YAML_LIST) || !sizes)
        return ck_yaml_fail(error, doc, final, FINAL " must be a list whose first item is " SIZES);
    guint strides = 0;
    for (size_t i = 0; sizes->type == CK_YAML_LIST && i < sizes->length; i++) {
        if (ck_yaml_get(sizes->items[i], MIN_STRIDE) && ++strides > 1)
            return ck_yaml_fail(error, doc, sizes->items[i],
                                MIN_STRIDE " may appear only once in " SIZES);
        if (!read_entry(doc, sizes->items[i], group->entries, error))
            return false;
    }
    return group->entries->len > strides ||
           ck_yaml_fail(error, doc, sizes, SIZES " must be a list with at least one size");
}

static const CkConfigGroup *add_group(CkConfig *config, CkConfigGroup group)
{
    group.entries = g_array_new(FALSE, FALSE, sizeof(CkSizeEntry));
    group.kernels = ck_cost_count_kernels(group.node);
    g_array_append_val(config->groups, group);
    return &g_array_index(config->groups, CkConfigGroup, config->groups->len - 1);
}

static bool read_problem(CkConfig *config, const CkYaml *problem, guint index, GError **error)
{
    size_t type_at = 0;
    while (type_at < ck_yaml_length(problem) &&
           !ck_yaml_get(ck_yaml_at(problem, type_at), "OperationType"))
        type_at++;
    CkConfigGroup group = {.problem = index, .problem_type = ck_yaml_at(problem, type_at)};
    if (problem->type != CK_YAML_LIST || !group.problem_type)
        return ck_yaml_fail(error, config->doc, problem,
                            "a problem must be a list of its type, which has an OperationType, "
                            "and its groups");
    if (problem->length == 1)
        add_entry(add_group(config, group)->entries, NULL, DEFAULT_SIZES);
    for (size_t i = 0; i < problem->length; i++) {
        if (i == type_at)
            continue;
        group.node = problem->items[i];
        if (!read_sizes(config->doc, add_group(config, group), error))
            return false;
        group.number++;
    }
    return true;
}

static bool read_problems(CkConfig *config, GError **error)
{
    const CkYamlDoc *doc = config->doc;
    const CkYaml *problems = ck_yaml_get(doc->root, PROBLEMS);
    if (!problems && ck_yaml_get(doc->root, "ProblemType"))
        return ck_yaml_fail(error, doc, NULL,
                            "Tensile's alternate format cannot be split\n"
                            "Put the problem type and the sizes under " PROBLEMS ".");
    if (!problems)
        return ck_yaml_fail(error, doc, NULL, "not a tuning config: it has no " PROBLEMS);
    if (problems->type != CK_YAML_LIST || problems->length == 0)
        return ck_yaml_fail(error, doc, problems,
                            PROBLEMS " must be a list with at least one problem");
    for (guint i = 0; i < problems->length; i++)
        if (!read_problem(config, problems->items[i], i, error))
            return false;
    return true;
}

CkConfig *ck_config_new(CkYamlDoc *doc, GError **error)
{
    g_autoptr(CkConfig) config = g_new0(CkConfig, 1);
    config->doc = doc;
    config->groups = g_array_new(FALSE, FALSE, sizeof(CkConfigGroup));
    g_array_set_clear_func(config->groups, clear_group);
    return read_problems(config, error) ? g_steal_pointer(&config) : NULL;
}

const CkYaml *ck_config_cut(const CkConfig *config, const CkConfigGroup *group, const CkYaml *node,
                            const CkYaml *sizes, CkYamlDoc *doc)
{
    const CkYaml *parts[] = {group->problem_type, node};
    const CkYaml *final = ck_yaml_get(node, FINAL);
    if (final) {
        const CkYaml *first = ck_yaml_with(doc, final->items[0], SIZES, sizes);
        final = ck_yaml_with_item(doc, final, 0, first);
        parts[1] = ck_yaml_with(doc, node, FINAL, final);
    }
    const CkYaml *problem = ck_yaml_new_collection(doc, CK_YAML_LIST, parts, node ? 2 : 1);
    const CkYaml *problems = ck_yaml_new_collection(doc, CK_YAML_LIST, &problem, 1);
    return ck_yaml_with(doc, config->doc->root, PROBLEMS, problems);
}
