#include "tune/logic/merge.h"

#include "base/file.h"
#include "base/path.h"
#include "format/yaml_write.h"
#include "tune/logic/merge_backup.h"
#include "tune/logic/merge_group.h"
#include "tune/logic/merge_inputs.h"

bool ck_merge_check_file(const char *path, GError **error)
{
    g_autoptr(CkLogic) logic = ck_logic_load(path, error);
    return logic != NULL;
}

static GPtrArray *read_groups(const GPtrArray *paths, const CkMergeOptions *options, GError **error)
{
    g_autoptr(GPtrArray) groups = ck_merge_groups_new();
    for (guint i = 0; i < paths->len; i++) {
        CkLogic *logic = ck_logic_load(paths->pdata[i], error);
        if (!logic || !ck_merge_groups_add(groups, logic, options, error))
            return NULL;
    }
    return g_steal_pointer(&groups);
}

static char *unused_name(const char *name, GHashTable *taken)
{
    const char *extension = ck_is_yaml_name(name) ? strrchr(name, '.') : strchr(name, '\0');
    for (guint number = 2;; number++) {
        g_autofree char *numbered =
            g_strdup_printf("%.*s_%u%s", (int)(extension - name), name, number, extension);
        if (!g_hash_table_contains(taken, numbered))
            return g_steal_pointer(&numbered);
    }
}

/* Tensile reads every file of a folder whatever its name, so a number loses nothing. */
static void separate_names(const GPtrArray *groups, GPtrArray *warnings)
{
    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = groups->len; i-- > 0;) {
        CkMergeGroup *group = groups->pdata[i];
        g_hash_table_replace(owners, group->name, group);
    }
    for (guint i = 0; i < groups->len; i++) {
        CkMergeGroup *group = groups->pdata[i];
        const CkMergeGroup *owner = g_hash_table_lookup(owners, group->name);
        if (owner == group)
            continue;
        g_autofree char *difference = ck_merge_group_difference(owner, group->base);
        g_free(group->name);
        group->name = unused_name(owner->name, owners);
        g_hash_table_insert(owners, group->name, group);
        g_ptr_array_add(warnings,
                        g_strdup_printf("%s and %s share a name but differ in %s, so the second "
                                        "becomes %s",
                                        owner->base->doc->name, group->base->doc->name, difference,
                                        group->name));
    }
}

static void warn_about(const CkMergeGroup *group, GPtrArray *warnings)
{
    if (ck_fold_needs_tags(group->fold))
        g_ptr_array_add(warnings, g_strdup_printf("%s: some sizes have solutions for different "
                                                  "cases, which only --tags keeps apart",
                                                  group->name));
    if (group->ignores_references)
        g_ptr_array_add(warnings, g_strdup_printf("%s: range logic and tile selection come from "
                                                  "the first file only",
                                                  group->name));
}

static bool write_group(const CkMergeGroup *group, const char *path, const GPtrArray *inputs,
                        const CkMergeOptions *options, CkMergeSummary *summary, GError **error)
{
    CkMergedFile file = {
        .path = g_strdup(path),
        .architecture = g_strdup(ck_yaml_text(group->base->hardware, "architecture")),
    };
    const CkYaml *root = ck_fold_finish(group->fold, &file);
    g_array_append_val(summary->files, file);
    warn_about(group, summary->warnings);
    g_autofree char *dir = g_path_get_dirname(path);
    if (!options->keep_replaced || !ck_is_file(path))
        return ck_dir_make(dir, error) && ck_yaml_save(root, path, error);
    g_autoptr(GString) text = g_string_new(NULL);
    ck_yaml_append(text, root);
    return ck_merge_back_up(path, group, text, inputs, summary->warnings, error) &&
           ck_file_write(path, text->str, (gssize)text->len, error);
}

CkMergeSummary *ck_merge(const GPtrArray *inputs, const char *output, const CkMergeOptions *options,
                         GError **error)
{
    g_autoptr(GPtrArray) paths = ck_merge_find_inputs(inputs, output, error);
    g_autoptr(GPtrArray) groups = paths ? read_groups(paths, options, error) : NULL;
    if (!groups)
        return NULL;
    const bool one_file = ck_is_yaml_name(output) && !ck_is_dir(output);
    if (one_file && groups->len > 1) {
        ck_error_set(error, CK_ERROR_FAILED,
                     "the inputs are for %u different architectures or problem types, which %s "
                     "cannot hold together\nGive a folder as the output.",
                     groups->len, output);
        return NULL;
    }
    g_autoptr(CkMergeSummary) summary = ck_merge_summary_new();
    separate_names(groups, summary->warnings);
    for (guint i = 0; i < groups->len; i++) {
        const CkMergeGroup *group = groups->pdata[i];
        g_autofree char *path = g_build_filename(output, one_file ? NULL : group->name, NULL);
        if (!write_group(group, path, paths, options, summary, error))
            return NULL;
    }
    return g_steal_pointer(&summary);
}
