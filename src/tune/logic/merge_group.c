#include "tune/logic/merge_group.h"

static void free_group(gpointer data)
{
    CkMergeGroup *group = data;
    ck_fold_free(group->fold);
    ck_logic_free(group->base);
    g_free(group->name);
    g_free(group);
}

GPtrArray *ck_merge_groups_new(void)
{
    return g_ptr_array_new_with_free_func(free_group);
}

/* Files of one Tensile version have their keys in the same places. */
static const CkYaml *counterpart(const CkYaml *map, const char *key, size_t likely_at)
{
    return g_strcmp0(ck_yaml_key_at(map, likely_at), key) == 0 ? ck_yaml_at(map, likely_at)
                                                               : ck_yaml_get(map, key);
}

static const char *show(const CkYaml *value)
{
    const char *text = ck_yaml_text(value, NULL);
    return text ? text : "none";
}

/* Describes a key that both have, with different values; a single value rather than a list, since
 * the lists are derived. */
static char *conflict(const CkYaml *ours, const CkYaml *theirs)
{
    const char *list = NULL;
    for (size_t i = 0; i < ours->length; i++) {
        const char *key = ck_yaml_key_at(ours, i);
        const CkYaml *a = ck_yaml_at(ours, i);
        const CkYaml *b = counterpart(theirs, key, i);
        if (!b || ck_yaml_equal(a, b))
            continue;
        if (ck_yaml_is_scalar(a) && ck_yaml_is_scalar(b))
            return g_strdup_printf("%s (%s, %s)", key, show(a), show(b));
        list = key;
    }
    return g_strdup(list);
}

static char *kind_conflict(const CkMergeGroup *group, const CkLogic *logic)
{
    char *hardware = conflict(group->base->hardware, logic->hardware);
    return hardware ? hardware : conflict(group->problem_type, logic->problem_type);
}

char *ck_merge_group_difference(const CkMergeGroup *group, const CkLogic *logic)
{
    char *kind = kind_conflict(group, logic);
    if (!kind && group->base->kind != logic->kind)
        return g_strdup("library type");
    return kind ? kind : conflict(group->library, logic->library);
}

/* The "Cijk_Ailk_Bljk_SB.yaml" in a name that Tensile gave, or NULL. */
static const char *type_in_name(const char *name)
{
    return strstr(name, "Cij");
}

/* Names that spell different types outweigh a key that an older file leaves out. */
static bool fits_under_other_name(const CkMergeGroup *group, const CkLogic *logic, const char *name)
{
    if (logic->kind == CK_LOGIC_OPAQUE || !ck_yaml_equal(group->base->hardware, logic->hardware))
        return false;
    const char *ours = type_in_name(group->name);
    const char *theirs = type_in_name(name);
    if (ours && theirs && !g_str_equal(ours, theirs))
        return ck_yaml_equal(group->base->problem_type, logic->problem_type) &&
               ck_yaml_equal(group->base->library, logic->library);
    g_autofree char *difference = ck_merge_group_difference(group, logic);
    return !difference;
}

static CkMergeGroup *find_group(const GPtrArray *groups, const CkLogic *logic, const char *name)
{
    for (guint i = 0; i < groups->len; i++) {
        CkMergeGroup *group = groups->pdata[i];
        if (!g_str_equal(group->name, name))
            continue;
        g_autofree char *difference = kind_conflict(group, logic);
        if (!difference)
            return group;
    }
    for (guint i = 0; i < groups->len; i++)
        if (fits_under_other_name(groups->pdata[i], logic, name))
            return groups->pdata[i];
    return NULL;
}

static const CkYaml *learn(CkYamlDoc *doc, const CkYaml *known, const CkYaml *stated)
{
    for (size_t i = 0; i < stated->length; i++)
        if (!counterpart(known, ck_yaml_key_at(stated, i), i))
            known = ck_yaml_with(doc, known, ck_yaml_key_at(stated, i),
                                 ck_yaml_copy(doc, ck_yaml_at(stated, i)));
    return known;
}

static bool join(CkMergeGroup *group, const CkLogic *logic, GError **error)
{
    g_autofree char *difference = ck_merge_group_difference(group, logic);
    if (difference)
        return ck_fail(error, CK_ERROR_FORMAT,
                       "cannot merge %s and %s: they differ in %s\n"
                       "Their rows are not comparable; merge each kind into a folder of its own.",
                       group->base->doc->name, logic->doc->name, difference);
    if (logic->kind == CK_LOGIC_OPAQUE)
        return ck_fail(error, CK_ERROR_FORMAT,
                       "cannot merge %s and %s: a %s library has no size table",
                       group->base->doc->name, logic->doc->name,
                       show(ck_yaml_get(logic->library, "library type")));
    group->problem_type = learn(group->base->doc, group->problem_type, logic->problem_type);
    group->library = learn(group->base->doc, group->library, logic->library);
    group->ignores_references |= logic->pinned->len > 0;
    return ck_fold_add(group->fold, logic, error);
}

bool ck_merge_groups_add(GPtrArray *groups, CkLogic *logic, const CkMergeOptions *options,
                         GError **error)
{
    g_autoptr(CkLogic) owned = logic;
    g_autofree char *name = g_path_get_basename(logic->doc->name);
    CkMergeGroup *group = find_group(groups, logic, name);
    if (group)
        return join(group, logic, error);
    CkFold *fold = ck_fold_new(logic, options, error);
    if (!fold)
        return false;
    group = g_new(CkMergeGroup, 1);
    *group = (CkMergeGroup){.base = g_steal_pointer(&owned),
                            .name = g_steal_pointer(&name),
                            .fold = fold,
                            .problem_type = logic->problem_type,
                            .library = logic->library};
    g_ptr_array_add(groups, group);
    return true;
}
