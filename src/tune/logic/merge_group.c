#include "tune/logic/merge_group.h"

#include "format/yaml_comments.h"

void ck_merge_group_free(CkMergeGroup *group)
{
    g_clear_pointer(&group->fold, ck_fold_free);
    g_clear_pointer(&group->base, ck_logic_free);
    ck_merged_file_clear(&group->file);
    g_clear_pointer(&group->in_output, g_bytes_unref);
    g_clear_pointer(&group->text, g_bytes_unref);
    ck_logic_header_free(group->header);
    g_free(group->output_name);
    g_free(group->name);
    g_free(group);
}

static bool start_fold(CkMergeGroup *group, GError **error)
{
    if (!group->base)
        group->base = ck_logic_parse(group->text, group->header->doc->name, error);
    if (group->base && !group->fold)
        group->fold = ck_fold_new(group->base, group->origin, group->options, &group->file, error);
    return group->fold != NULL;
}

CkMergeGroup *ck_merge_group_new(const CkMergeInput *input, CkLogic *logic,
                                 const CkMergeOptions *options, GError **error)
{
    g_autoptr(CkMergeGroup) group = g_new(CkMergeGroup, 1);
    *group = (CkMergeGroup){.header = ck_logic_header_new(logic),
                            .name = g_strdup(input->name),
                            .library = input->library,
                            .is_base = input->is_base,
                            .text = g_bytes_ref(input->text),
                            .options = options,
                            .origin = {.source = input->source,
                                       .is_tuned = !input->is_base,
                                       .keeps_all_rows = input->is_base || input->is_alone},
                            .base = logic};
    CkMergedFile *file = &group->file;
    ck_merged_file_init(file);
    file->architecture = g_strdup(ck_yaml_text(logic->hardware, "architecture"));
    file->inputs = input->files;
    file->sizes = logic->rows->len;
    file->solutions = logic->solutions->length;
    /* As in Tensile's merge, pruning spares the files of a library that get nothing. */
    const bool may_change = !input->is_base || (options->prune && !input->library);
    return !may_change || start_fold(group, error) ? g_steal_pointer(&group) : NULL;
}

void ck_merge_group_unload(CkMergeGroup *group)
{
    if (!group->fold)
        g_clear_pointer(&group->base, ck_logic_free);
}

bool ck_merge_group_add(CkMergeGroup *group, const CkMergeInput *input, const CkLogic *logic,
                        GError **error)
{
    const char *base_name = group->header->doc->name;
    g_autofree char *difference = ck_logic_header_difference(group->header, logic);
    if (difference)
        return ck_fail(error, CK_ERROR_FORMAT,
                       "cannot merge %s and %s: they differ in %s\n"
                       "Their rows are not comparable; merge each kind into a folder of its own.",
                       base_name, logic->doc->name, difference);
    if (!start_fold(group, error))
        return false;
    const CkLogic *base = group->base;
    if (logic->kind == CK_LOGIC_OPAQUE && !ck_yaml_equal(base->doc->root, logic->doc->root))
        return ck_fail(error, CK_ERROR_FORMAT,
                       "cannot merge %s and %s: a %s library has no size table", base_name,
                       logic->doc->name, ck_yaml_text(logic->library, "library type"));
    ck_logic_header_learn(group->header, logic);
    group->last_library = input->library;
    group->is_bystander = false;
    group->file.inputs += input->files;
    group->ignores_references |= logic->pinned->len > 0 && !g_bytes_equal(group->text, input->text);
    return ck_fold_add(group->fold, logic, input->source, input->is_base && !group->options->prune,
                       error);
}

bool ck_merge_group_finish(CkMergeGroup *group, GPtrArray *warnings, GError **error)
{
    group->file.is_copy = !group->fold;
    if (!group->fold)
        return true;
    const CkYaml *root = ck_fold_finish(group->fold);
    if (root != group->base->doc->root) {
        g_autoptr(GBytes) original = group->text;
        group->text = ck_yaml_rewrite(root, original, group->header->doc->name, error);
        if (!group->text)
            return false;
    }
    if (ck_fold_needs_tags(group->fold))
        g_ptr_array_add(warnings, g_strdup_printf("%s: some sizes have solutions for different "
                                                  "cases, which only --tags keeps apart",
                                                  group->output_name));
    if (group->ignores_references)
        g_ptr_array_add(warnings, g_strdup_printf("%s: range logic and tile selection come from "
                                                  "the first file only",
                                                  group->output_name));
    g_clear_pointer(&group->fold, ck_fold_free);
    ck_merge_group_unload(group);
    return true;
}
