#include "tune/logic/merge_match.h"

/* Problem types need to agree only on the keys that both have, so they are hashed by the keys that
 * all have. A file that lacks one of those makes the index start again, which happens once for each
 * key at most. */
struct CkMergeIndex {
    GPtrArray *groups;
    GPtrArray *common_keys; /* NULL before the first group */
    GHashTable *buckets;    /* a hash of the type, alone or with a file's name, to its groups */
    GHashTable *hardware;   /* each that a base is for, to its first group */
};

static void free_bucket(gpointer bucket)
{
    g_ptr_array_unref(bucket);
}

CkMergeIndex *ck_merge_index_new(void)
{
    CkMergeIndex *index = g_new(CkMergeIndex, 1);
    *index = (CkMergeIndex){.groups = g_ptr_array_new(),
                            .buckets = g_hash_table_new_full(NULL, NULL, NULL, free_bucket),
                            .hardware = ck_yaml_table_new()};
    return index;
}

void ck_merge_index_free(CkMergeIndex *index)
{
    g_hash_table_unref(index->hardware);
    g_hash_table_unref(index->buckets);
    g_clear_pointer(&index->common_keys, g_ptr_array_unref);
    g_ptr_array_unref(index->groups);
    g_free(index);
}

static const char *base_name(const char *name)
{
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

static const char *architecture(const CkYaml *hardware)
{
    return ck_yaml_text(hardware, "architecture");
}

/* `name` may be NULL. */
static GPtrArray *bucket(CkMergeIndex *index, const CkYaml *hardware, const CkYaml *problem_type,
                         const char *name)
{
    guint hash = g_str_hash(architecture(hardware)) + (name ? g_str_hash(base_name(name)) : 0);
    for (guint i = 0; index->common_keys && i < index->common_keys->len; i++)
        hash = 31 * hash + ck_yaml_hash(ck_yaml_get(problem_type, index->common_keys->pdata[i]));
    GPtrArray *groups = g_hash_table_lookup(index->buckets, GUINT_TO_POINTER(hash));
    if (!groups) {
        groups = g_ptr_array_new();
        g_hash_table_insert(index->buckets, GUINT_TO_POINTER(hash), groups);
    }
    return groups;
}

static void insert(CkMergeIndex *index, CkMergeGroup *group)
{
    const CkLogicHeader *header = group->header;
    g_ptr_array_add(bucket(index, header->hardware, header->problem_type, NULL), group);
    g_ptr_array_add(bucket(index, header->hardware, header->problem_type, group->name), group);
}

static void narrow_keys(CkMergeIndex *index, const CkYaml *problem_type)
{
    GPtrArray *keys = index->common_keys;
    const guint before = keys ? keys->len : 0;
    for (guint i = before; i-- > 0;)
        if (!ck_yaml_get(problem_type, keys->pdata[i]))
            g_ptr_array_remove_index(keys, i);
    if (!keys || keys->len == before)
        return;
    g_hash_table_remove_all(index->buckets);
    for (guint i = 0; i < index->groups->len; i++)
        insert(index, index->groups->pdata[i]);
}

void ck_merge_index_add(CkMergeIndex *index, CkMergeGroup *group)
{
    const CkLogicHeader *header = group->header;
    if (!index->common_keys) {
        index->common_keys = g_ptr_array_new();
        for (size_t i = 0; i < header->problem_type->length; i++)
            g_ptr_array_add(index->common_keys, (gpointer)ck_yaml_key_at(header->problem_type, i));
    }
    narrow_keys(index, header->problem_type);
    g_ptr_array_add(index->groups, group);
    insert(index, group);
    if (group->is_base && !g_hash_table_contains(index->hardware, header->hardware))
        g_hash_table_insert(index->hardware, (gpointer)header->hardware, group);
}

/* The "Cijk_Ailk_Bljk_SB.yaml" in a name that Tensile gave, or NULL. */
static const char *type_in_name(const char *name)
{
    return strstr(base_name(name), "Cij");
}

/* The files of one library stay apart, so each group takes one of them: the one of its own name, if
 * there is such. Names like part1.yaml and part2.yaml are not a library's. */
static bool has_room_for(const CkMergeGroup *group, const CkMergeInput *input)
{
    if (!input->library)
        return true;
    return !g_hash_table_contains(input->library, group->name) &&
           (group->last_library != input->library || !type_in_name(input->name));
}

static bool fits_by_name(const CkMergeGroup *group, const CkMergeInput *input, const CkLogic *logic)
{
    return g_str_equal(base_name(group->name), base_name(input->name)) &&
           ck_logic_header_fits(group->header, logic);
}

/* Names that spell different types outweigh a key that an older file leaves out. */
static bool fits_by_type(const CkMergeGroup *group, const CkMergeInput *input, const CkLogic *logic)
{
    if (logic->kind == CK_LOGIC_OPAQUE || (logic->kind == CK_LOGIC_FREE && input->library))
        return false;
    const char *ours = type_in_name(group->name);
    const char *theirs = type_in_name(input->name);
    if (ours && theirs && !g_str_equal(ours, theirs) &&
        !(ck_yaml_equal(group->header->problem_type, logic->problem_type) &&
          ck_yaml_equal(group->header->library, logic->library)))
        return false;
    return ck_logic_header_fits(group->header, logic);
}

/* A library's files come in a row, so all groups from here on are the input's neighbours. */
static bool is_own_library(const CkMergeGroup *group, const CkMergeInput *input)
{
    return input->library && group->library == input->library;
}

/* As its very place in the output, this is taken even if its library type or metric differs, and
 * adding to it then says so. */
static bool is_in_its_place(const CkMergeGroup *group, const CkMergeInput *input,
                            const CkLogic *logic)
{
    return g_str_equal(group->name, input->name) &&
           ck_yaml_equal(group->header->hardware, logic->hardware) &&
           ck_logic_header_has_problem_type(group->header, logic);
}

typedef struct {
    bool (*fits)(const CkMergeGroup *group, const CkMergeInput *input, const CkLogic *logic);
    bool same_library;
} Rule;

/* The best first. */
static const Rule rules[] = {
    {is_in_its_place, true}, {fits_by_name, true}, {is_in_its_place, false},
    {fits_by_name, false},   {fits_by_type, true}, {fits_by_type, false},
};

static bool find_only(CkMergeIndex *index, const Rule *rule, const CkMergeInput *input,
                      const CkLogic *logic, CkMergeGroup **found, GError **error)
{
    const bool by_place = rule->fits == is_in_its_place;
    const bool by_type = rule->fits == fits_by_type;
    const GPtrArray *groups =
        bucket(index, logic->hardware, logic->problem_type, by_type ? NULL : input->name);
    for (guint i = 0; i < groups->len; i++) {
        CkMergeGroup *group = groups->pdata[i];
        if (!by_place && is_own_library(group, input))
            break;
        if ((!by_place && !has_room_for(group, input)) || !rule->fits(group, input, logic))
            continue;
        if (rule->same_library && !ck_logic_header_has_library(group->header, logic))
            continue;
        if (!*found) {
            *found = group;
            continue;
        }
        if (!group->library || group->library != (*found)->library)
            break;
        /* With no table there are no rows that could compete. */
        if (logic->kind == CK_LOGIC_FREE && by_type) {
            *found = NULL;
            break;
        }
        return ck_fail(error, CK_ERROR_FAILED,
                       "%s fits both %s and %s\n"
                       "Choose one: ck tune merge -o FILE FILE %s",
                       input->path, (*found)->header->doc->name, group->header->doc->name,
                       input->path);
    }
    return true;
}

bool ck_merge_index_find(CkMergeIndex *index, const CkMergeInput *input, const CkLogic *logic,
                         CkMergeGroup **group, GError **error)
{
    narrow_keys(index, logic->problem_type);
    *group = NULL;
    for (size_t i = 0; !*group && i < G_N_ELEMENTS(rules); i++)
        if (!find_only(index, &rules[i], input, logic, group, error))
            return false;
    return true;
}

const CkMergeGroup *ck_merge_index_find_stating(CkMergeIndex *index, const CkMergeInput *input,
                                                const CkLogic *logic, const char *key)
{
    if (ck_yaml_text(logic->hardware, key))
        return NULL;
    const GPtrArray *groups = bucket(index, logic->hardware, logic->problem_type, NULL);
    for (guint i = 0; i < groups->len; i++) {
        const CkMergeGroup *group = groups->pdata[i];
        if (is_own_library(group, input) && !group->is_bystander)
            break;
        const bool is_its_base = input->is_base
                                     ? group->is_bystander && g_str_equal(group->name, input->name)
                                     : group->is_base;
        if (is_its_base && ck_yaml_text(group->header->hardware, key) &&
            g_str_equal(architecture(group->header->hardware), architecture(logic->hardware)) &&
            ck_logic_header_has_problem_type(group->header, logic))
            return group;
    }
    /* A new problem type, for a library in which every file for that architecture states it. */
    const CkMergeGroup *example = NULL;
    g_autoptr(GList) bases = input->is_base ? NULL : g_hash_table_get_values(index->hardware);
    for (const GList *item = bases; item; item = item->next) {
        const CkMergeGroup *group = item->data;
        if (!g_str_equal(architecture(group->header->hardware), architecture(logic->hardware)))
            continue;
        if (!ck_yaml_text(group->header->hardware, key))
            return NULL;
        example = group;
    }
    return example;
}
