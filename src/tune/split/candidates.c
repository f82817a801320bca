#include "tune/split/candidates.h"

#include <math.h>

#define FORK "ForkParameters"
#define LINKED "Groups"

/* One list, and the run of it that a part takes. */
typedef struct {
    const char *section;
    size_t item; /* in the section */
    const char *name;
    size_t linked; /* for Groups: which of its lists */
    const CkYaml *values;
    bool shares_code; /* its values may compile to one kernel */
    size_t start;
    size_t length;
} Axis;

typedef struct {
    CkYamlDoc *doc;
    const CkYaml *group;
    GArray *axes;
    GPtrArray *parts;
} Cutter;

typedef struct {
    Axis *axis;
    size_t length; /* of the first half */
    guint parts;   /* that it gets */
    double largest;
} Cut;

static bool is_linked(const Axis *axis)
{
    return g_str_equal(axis->name, LINKED);
}

/* An entry of Groups overrides the parameter's own list. */
static bool is_overridden(const GArray *axes, const char *name)
{
    for (guint i = 0; i < axes->len; i++) {
        const Axis *axis = &g_array_index(axes, Axis, i);
        for (size_t j = 0; is_linked(axis) && j < axis->length; j++)
            if (ck_yaml_get(ck_yaml_at(axis->values, j), name))
                return true;
    }
    return false;
}

/* TensileLite passes these to a kernel when it starts it. */
static bool is_argument(const char *name)
{
    return g_str_has_prefix(name, "WorkGroupMapping") || g_str_has_prefix(name, "StaggerU") ||
           g_str_equal(name, "GlobalSplitU");
}

/* A parameter that is named again replaces its earlier values. */
static void add_parameter(GArray *axes, Axis axis, const CkYaml *values)
{
    for (guint i = axes->len; i-- > 0;)
        if (g_str_equal(g_array_index(axes, Axis, i).name, axis.name))
            g_array_remove_index(axes, i);
    if (!ck_yaml_is(values, CK_YAML_LIST))
        return;
    for (; axis.linked < (is_linked(&axis) ? values->length : 1); axis.linked++) {
        axis.values = is_linked(&axis) ? values->items[axis.linked] : values;
        axis.length = ck_yaml_length(axis.values);
        if (axis.values->type == CK_YAML_LIST && axis.length > 0)
            g_array_append_val(axes, axis);
    }
}

static GArray *find_axes(const CkYaml *group)
{
    static const char *const sections[] = {"BenchmarkCommonParameters", FORK};
    GArray *axes = g_array_new(FALSE, FALSE, sizeof(Axis));
    for (size_t s = 0; s < G_N_ELEMENTS(sections); s++) {
        const CkYaml *list = ck_yaml_get(group, sections[s]);
        for (size_t i = 0; ck_yaml_is(list, CK_YAML_LIST) && i < list->length; i++)
            for (size_t j = 0; ck_yaml_key_at(list->items[i], j); j++)
                add_parameter(axes, (Axis){sections[s], i, ck_yaml_key_at(list->items[i], j)},
                              ck_yaml_at(list->items[i], j));
    }
    for (guint i = 0; i < axes->len; i++) {
        Axis *axis = &g_array_index(axes, Axis, i);
        axis->shares_code = is_argument(axis->name) || is_overridden(axes, axis->name);
    }
    return axes;
}

static double count_candidates(const GArray *axes, bool distinct_only)
{
    double count = 1;
    for (guint i = 0; i < axes->len; i++) {
        const Axis *axis = &g_array_index(axes, Axis, i);
        if (!distinct_only || !axis->shares_code)
            count = fmin(count * (double)axis->length, 1e18);
    }
    return count;
}

double ck_candidates_most_parts(const CkYaml *group)
{
    g_autoptr(GArray) axes = find_axes(group);
    return count_candidates(axes, false);
}

static const CkYaml *narrow(CkYamlDoc *doc, const CkYaml *group, const Axis *axis)
{
    CkYaml *run =
        ck_yaml_new_collection(doc, CK_YAML_LIST, axis->values->items + axis->start, axis->length);
    run->style = axis->values->style;
    const CkYaml *section = ck_yaml_get(group, axis->section);
    const CkYaml *item = ck_yaml_at(section, axis->item);
    const CkYaml *values =
        is_linked(axis) ? ck_yaml_with_item(doc, ck_yaml_get(item, LINKED), axis->linked, run)
                        : run;
    section =
        ck_yaml_with_item(doc, section, axis->item, ck_yaml_with(doc, item, axis->name, values));
    return ck_yaml_with(doc, group, axis->section, section);
}

static void add_part(const Cutter *cutter)
{
    const CkYaml *group = cutter->group;
    for (guint i = 0; i < cutter->axes->len; i++) {
        const Axis *axis = &g_array_index(cutter->axes, Axis, i);
        if (axis->length < axis->values->length)
            group = narrow(cutter->doc, group, axis);
    }
    g_ptr_array_add(cutter->parts, (gpointer)group);
}

/* Of the cuts of this axis near its middle, and of the parts near theirs, keeps the fairest. */
static void weigh_cuts(Axis *axis, double total, guint parts, Cut *best)
{
    const size_t lengths[] = {axis->length / 2, axis->length * (parts / 2) / parts,
                              axis->length * (parts / 2) / parts + 1};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        if (lengths[i] == 0 || lengths[i] >= axis->length)
            continue;
        const double first = total / (double)axis->length * (double)lengths[i];
        const double share = CLAMP(round(parts * first / total), 1, parts - 1);
        const double largest = fmax(first / share, (total - first) / (parts - share));
        if (!best->axis || largest < best->largest)
            *best = (Cut){axis, lengths[i], (guint)share, largest};
    }
}

/* Runs keep their order, so that of equally fast kernels the first still wins. */
static void cut(const Cutter *cutter, guint parts)
{
    const bool has_enough_distinct = count_candidates(cutter->axes, true) >= parts;
    const double total = count_candidates(cutter->axes, has_enough_distinct);
    Cut best = {0};
    for (guint i = 0; parts > 1 && i < cutter->axes->len; i++) {
        Axis *axis = &g_array_index(cutter->axes, Axis, i);
        if (!axis->shares_code || !has_enough_distinct)
            weigh_cuts(axis, total, parts, &best);
    }
    if (!best.axis) {
        add_part(cutter);
        return;
    }
    const Axis whole = *best.axis;
    best.axis->length = best.length;
    cut(cutter, best.parts);
    best.axis->start += best.length;
    best.axis->length = whole.length - best.length;
    cut(cutter, parts - best.parts);
    *best.axis = whole;
}

GPtrArray *ck_candidates_cut(CkYamlDoc *doc, const CkYaml *group, guint parts)
{
    g_autoptr(GArray) axes = find_axes(group);
    const Cutter cutter = {doc, group, axes, g_ptr_array_new()};
    cut(&cutter, parts);
    /* Custom kernels come after the others, and TensileLite refuses their settings without them. */
    for (guint i = 0; ck_yaml_truthy(group, "CustomKernels") && i + 1 < cutter.parts->len; i++) {
        const CkYaml *part = ck_yaml_with(doc, cutter.parts->pdata[i], "CustomKernels", NULL);
        cutter.parts->pdata[i] = ck_yaml_with(doc, part, "InternalSupportParams", NULL);
    }
    return cutter.parts;
}
