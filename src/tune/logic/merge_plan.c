#include "tune/logic/merge_plan.h"

#include "base/path.h"
#include "base/signals.h"
#include "format/yaml_comments.h"

/* What a tuning does not write into its results, but a library's files may need. */
typedef struct {
    const char *key;
    const char *option;
    bool is_given;
    int64_t value;
} HardwareKey;

enum {
    HARDWARE_KEYS = 2
};

static HardwareKey hardware_key(const CkMergeOptions *options, guint number)
{
    if (number == 0)
        return (HardwareKey){"CUCount", "--cu-count", options->cu_count > 0, options->cu_count};
    return (HardwareKey){"IsAPU", "--is-apu", options->sets_is_apu, options->is_apu};
}

static void free_group(gpointer group)
{
    ck_merge_group_free(group);
}

CkMergePlan *ck_merge_plan_new(const char *output, const CkMergeOptions *options,
                               GPtrArray *warnings)
{
    CkMergePlan *plan = g_new(CkMergePlan, 1);
    *plan = (CkMergePlan){.groups = g_ptr_array_new_with_free_func(free_group),
                          .options = *options,
                          .output = output,
                          .warnings = warnings,
                          .index = ck_merge_index_new(),
                          .places = g_hash_table_new(g_str_hash, g_str_equal)};
    return plan;
}

void ck_merge_plan_free(CkMergePlan *plan)
{
    g_hash_table_unref(plan->places);
    ck_merge_index_free(plan->index);
    g_ptr_array_unref(plan->groups);
    g_free(plan);
}

static CkLogic *read_input(const CkMergePlan *plan, CkMergeInput *input, GError **error)
{
    CkLogic *logic = ck_merge_input_parse(input, error);
    for (guint i = 0; logic && !input->is_base && i < HARDWARE_KEYS; i++) {
        const HardwareKey wanted = hardware_key(&plan->options, i);
        if (!wanted.is_given || ck_yaml_text(logic->hardware, wanted.key))
            continue;
        g_autoptr(CkLogic) unstated = logic;
        g_autoptr(GBytes) original = input->text;
        input->text = ck_yaml_rewrite(ck_logic_with_hardware(unstated, wanted.key, wanted.value),
                                      original, input->path, error);
        logic = input->text ? ck_logic_parse(input->text, input->path, error) : NULL;
    }
    return logic;
}

/* Takes `logic`. `in_output` may be NULL. */
static CkMergeGroup *start_group(CkMergePlan *plan, const CkMergeInput *input, CkLogic *logic,
                                 const char *output_name, GBytes *in_output, GError **error)
{
    CkMergeGroup *group = ck_merge_group_new(input, logic, &plan->options, error);
    if (!group)
        return NULL;
    group->output_name = g_strdup(output_name);
    group->in_output = in_output ? g_bytes_ref(in_output) : NULL;
    if (plan->groups->len > 0)
        ck_merge_group_unload(plan->groups->pdata[plan->groups->len - 1]);
    g_ptr_array_add(plan->groups, group);
    g_hash_table_insert(plan->places, group->output_name, group);
    ck_merge_index_add(plan->index, group);
    return group;
}

/* Makes a group of the file at `path`, which is where the result of `input` would go. */
static bool adopt(CkMergePlan *plan, const CkMergeInput *input, const char *output_name, char *path,
                  GBytes *text, GError **error)
{
    CkLogic *logic = ck_logic_parse(text, path, error);
    if (!logic) {
        ck_error_hint(error,
                      "That file is where a result goes. Move it, or choose another output.");
        return false;
    }
    const CkMergeInput found = {.path = path,
                                .name = input->name,
                                .text = text,
                                .library = input->library,
                                .files = 1,
                                .is_base = true};
    CkMergeGroup *group = start_group(plan, &found, logic, output_name, text, error);
    if (group)
        group->is_bystander = true;
    return group != NULL;
}

/* Tensile reads every file of a folder whatever its name, so a number loses nothing. */
static char *numbered_name(const char *name, guint number)
{
    if (number == 1)
        return g_strdup(name);
    const char *extension = ck_is_yaml_name(name) ? strrchr(name, '.') : strchr(name, '\0');
    return g_strdup_printf("%.*s_%u%s", (int)(extension - name), name, number, extension);
}

static char *free_place(CkMergePlan *plan, const char *name)
{
    CkMergeGroup *owner = g_hash_table_lookup(plan->places, name);
    if (!owner)
        return g_strdup(name);
    for (;; owner->namesakes++) {
        g_autofree char *numbered = numbered_name(name, owner->namesakes + 2);
        if (!g_hash_table_contains(plan->places, numbered))
            return g_steal_pointer(&numbered);
    }
}

static bool add(CkMergePlan *plan, CkMergeInput *input, GError **error);

static bool refuse_unstated(const CkMergeInput *input, const CkMergeGroup *base,
                            const HardwareKey *wanted, GError **error)
{
    const char *value = ck_yaml_text(base->header->hardware, wanted->key);
    return ck_fail(error, CK_ERROR_FAILED,
                   "%s states no %s, but %s is for %s %s\n"
                   "If it was tuned on such a GPU, add %s %s.",
                   input->path, wanted->key, base->header->doc->name, wanted->key, value,
                   wanted->option, value);
}

static bool refuse_second_result(const CkMergePlan *plan, const CkLogic *logic, GError **error)
{
    const CkMergeGroup *first = plan->groups->pdata[0];
    g_autofree char *difference = ck_logic_header_difference(first->header, logic);
    return ck_fail(error, CK_ERROR_FAILED,
                   "%s and %s differ in %s, so %s cannot hold both\nGive a folder as the output.",
                   first->header->doc->name, logic->doc->name, difference ?: "problem type",
                   plan->output);
}

/* For a file that fits no group. Takes `owned`. */
static bool add_unmatched(CkMergePlan *plan, CkMergeInput *input, CkLogic *owned, GError **error)
{
    g_autoptr(CkLogic) logic = owned;
    for (guint i = 0; i < HARDWARE_KEYS; i++) {
        const HardwareKey wanted = hardware_key(&plan->options, i);
        const CkMergeGroup *base =
            ck_merge_index_find_stating(plan->index, input, logic, wanted.key);
        if (base && !wanted.is_given)
            return refuse_unstated(input, base, &wanted, error);
        if (base) { /* the first input, where the output turns out to be the base */
            input->is_base = false;
            return add(plan, input, error);
        }
    }
    if (plan->output && plan->groups->len > 0 && ck_merge_is_one_file(plan->output))
        return refuse_second_result(plan, logic, error);

    g_autofree char *place = free_place(plan, input->name);
    g_autofree char *path = plan->output ? ck_merge_output_path(plan->output, place) : NULL;
    g_autoptr(GBytes) found = NULL;
    if (path && ck_is_file(path) && !(found = ck_merge_read(path, error)))
        return false;
    if (found && g_bytes_get_size(found) > 0 && !g_bytes_equal(found, input->text))
        return adopt(plan, input, place, path, found, error) && add(plan, input, error);

    const CkMergeGroup *owner = g_hash_table_lookup(plan->places, input->name);
    if (owner) {
        g_autofree char *difference = ck_logic_header_difference(owner->header, logic);
        g_ptr_array_add(plan->warnings,
                        g_strdup_printf("%s and %s share a name but differ in %s, so the second "
                                        "becomes %s",
                                        owner->header->doc->name, input->path,
                                        difference ?: "origin", place));
    }
    return start_group(plan, input, g_steal_pointer(&logic), place, found, error) != NULL;
}

static bool add(CkMergePlan *plan, CkMergeInput *input, GError **error)
{
    g_autoptr(CkLogic) logic = read_input(plan, input, error);
    if (!logic)
        return false;
    CkMergeGroup *group = NULL;
    if (input->is_output)
        group = g_hash_table_lookup(plan->places, input->name);
    else if (!ck_merge_index_find(plan->index, input, logic, &group, error))
        return false;
    if (group && group->is_bystander && input->is_base)
        g_ptr_array_add(plan->warnings,
                        g_strdup_printf("%s was there already, so it is the base in place of %s",
                                        group->header->doc->name, input->path));
    if (group)
        return ck_merge_group_add(group, input, logic, error);
    if (input->is_output)
        return start_group(plan, input, g_steal_pointer(&logic), input->name, input->text, error);
    return add_unmatched(plan, input, g_steal_pointer(&logic), error);
}

static bool add_each(CkMergePlan *plan, const GPtrArray *inputs, bool of_output, GError **error)
{
    for (guint i = 0; i < inputs->len; i++) {
        CkMergeInput *input = inputs->pdata[i];
        if (input->is_output != of_output)
            continue;
        if (!ck_signals_check(error) || !add(plan, input, error))
            return false;
        g_clear_pointer(&input->text, g_bytes_unref);
    }
    return true;
}

bool ck_merge_plan_fold(CkMergePlan *plan, const GPtrArray *inputs, GError **error)
{
    if (!add_each(plan, inputs, true, error) || !add_each(plan, inputs, false, error))
        return false;
    for (guint i = 0; i < plan->groups->len; i++)
        if (!ck_merge_group_finish(plan->groups->pdata[i], plan->warnings, error))
            return false;
    return true;
}
