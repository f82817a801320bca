#include "tune/logic/merge.h"

#include "base/path.h"
#include "tune/logic/merge_output.h"
#include "tune/logic/merge_plan.h"
#include "tune/logic/speed.h"

bool ck_merge_check_file(const char *path, GError **error)
{
    g_autoptr(CkLogic) logic = ck_logic_load(path, error);
    for (guint i = 0; logic && i < logic->rows->len; i++) {
        const CkYaml *speed = g_array_index(logic->rows, CkLogicRow, i).speed;
        if (!ck_speed_is_possible(ck_yaml_double(speed, NULL, 0)))
            return ck_yaml_fail(error, logic->doc, speed, "no GPU has the speed %s", speed->text);
    }
    return logic != NULL;
}

static CkMergePlan *fold_tasks(const GPtrArray *tasks, const CkMergeOptions *options,
                               GPtrArray *warnings, GError **error)
{
    const CkMergeOptions as_tensile = {
        .force = options->force, .no_trim = options->no_trim, .tags = options->tags, .prune = true};
    g_autoptr(GPtrArray) inputs = ck_merge_inputs_new();
    for (guint i = 0; i < tasks->len; i++)
        ck_merge_inputs_add_file(inputs, tasks->pdata[i]);
    g_autoptr(CkMergePlan) plan = ck_merge_plan_new(NULL, &as_tensile, warnings);
    return ck_merge_plan_fold(plan, inputs, error) ? g_steal_pointer(&plan) : NULL;
}

static void add_result(GPtrArray *inputs, const CkMergeGroup *result)
{
    CkMergeInput *input = ck_merge_inputs_add_file(inputs, result->header->doc->name);
    g_free(input->name);
    input->name = g_strdup(result->output_name);
    input->text = g_bytes_ref(result->text);
    input->files = result->file.inputs;
    input->is_partial = true;
}

static bool add_source(GPtrArray *inputs, const CkMergeSource *source, const char *output,
                       const CkMergeOptions *options, GPtrArray *warnings, GError **error)
{
    if (!source->tasks)
        return ck_merge_inputs_add(inputs, source->path, output, error);
    g_autoptr(CkMergePlan) plan = fold_tasks(source->tasks, options, warnings, error);
    for (guint i = 0; plan && i < plan->groups->len; i++)
        add_result(inputs, plan->groups->pdata[i]);
    return plan != NULL;
}

static void find_bases(const GPtrArray *inputs, guint in_first_of_several, const char *output)
{
    for (guint i = 0; i < inputs->len; i++) {
        CkMergeInput *input = inputs->pdata[i];
        g_autofree char *place = ck_merge_output_path(output, input->name);
        input->is_output = ck_is_file(place) && ck_same_file(input->path, place);
        input->is_base = input->is_output || (i < in_first_of_several && !input->is_partial);
        if (input->is_output && ck_merge_is_one_file(output)) {
            g_free(input->name);
            input->name = g_path_get_basename(output);
        }
    }
}

CkMergeSummary *ck_merge(const CkMergeSource *sources, guint count, const char *output,
                         const CkMergeOptions *options, GError **error)
{
    g_autoptr(CkMergeOutput) destination = ck_merge_output_open(output, error);
    if (!destination)
        return NULL;
    g_autoptr(CkMergeSummary) summary = ck_merge_summary_new();
    g_autoptr(GPtrArray) inputs = ck_merge_inputs_new();
    guint in_first_of_several = 0;
    for (guint i = 0; i < count; i++) {
        if (i == 1)
            in_first_of_several = inputs->len;
        const guint first = inputs->len;
        if (!add_source(inputs, &sources[i], output, options, summary->warnings, error))
            return NULL;
        for (guint j = first; j < inputs->len; j++) {
            CkMergeInput *input = inputs->pdata[j];
            input->source = i + 1;
            input->is_alone = count == 1 && !input->is_partial;
        }
    }
    if (inputs->len == 0) {
        ck_error_set(error, CK_ERROR_NOT_FOUND, "there are no logic files to merge");
        return NULL;
    }
    find_bases(inputs, in_first_of_several, output);
    g_autoptr(CkMergePlan) plan = ck_merge_plan_new(output, options, summary->warnings);
    if (!ck_merge_plan_fold(plan, inputs, error) ||
        !ck_merge_output_write(destination, plan->groups, summary, error))
        return NULL;
    return g_steal_pointer(&summary);
}

static char *checksum_of(GBytes *text)
{
    return g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, text);
}

static bool is_known(const GPtrArray *checksums, GBytes *text)
{
    g_autofree char *checksum = checksum_of(text);
    return g_ptr_array_find_with_equal_func((GPtrArray *)checksums, checksum, g_str_equal, NULL);
}

/* A power cut leaves the start of a new file, and perhaps zeros after it. */
static bool is_start_of(GBytes *start, GBytes *whole)
{
    const char *text = g_bytes_get_data(start, NULL) ?: "";
    const size_t length = strnlen(text, g_bytes_get_size(start));
    return length <= g_bytes_get_size(whole) &&
           memcmp(text, g_bytes_get_data(whole, NULL), length) == 0;
}

/* Decides what becomes of a file that is in the place of `result`. */
static bool needs_merging(CkMergeGroup *result, const char *path, const GPtrArray *checksums,
                          GPtrArray *warnings)
{
    GBytes *found = result->in_output;
    if (!found || g_bytes_equal(found, result->text) || is_known(checksums, found))
        return false;
    g_autoptr(CkLogic) logic = ck_logic_parse(found, path, NULL);
    if (!logic)
        return !is_start_of(found, result->text);
    const bool has_news = !is_known(checksums, result->text);
    g_ptr_array_add(warnings, g_strdup_printf("%s is not as the run left it, so %s", path,
                                              has_news ? "the results were merged into it"
                                                       : "it was left alone"));
    if (!has_news) {
        g_bytes_unref(result->text);
        result->text = g_bytes_ref(found);
    }
    return has_news;
}

static bool write_result(CkMergeOutput *destination, const char *output, CkMergeGroup *result,
                         const GPtrArray *checksums, CkMergeSummary *summary, GError **error)
{
    g_autofree char *path = ck_merge_output_path(output, result->output_name);
    g_autofree char *checksum = checksum_of(result->text);
    if (ck_is_file(path) && !(result->in_output = ck_merge_read(path, error)))
        return false;
    g_autoptr(GPtrArray) inputs = ck_merge_inputs_new();
    g_autoptr(CkMergePlan) plan =
        ck_merge_plan_new(output, &(CkMergeOptions){0}, summary->warnings);
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    if (needs_merging(result, path, checksums, summary->warnings)) {
        add_result(inputs, result);
        if (!ck_merge_plan_fold(plan, inputs, error))
            return false;
        g_ptr_array_extend(groups, plan->groups, NULL, NULL);
    } else {
        g_ptr_array_add(groups, result);
    }
    if (!ck_merge_output_write(destination, groups, summary, error))
        return false;
    g_array_index(summary->files, CkMergedFile, summary->files->len - 1).checksum =
        g_steal_pointer(&checksum);
    return true;
}

CkMergeSummary *ck_merge_tasks(const GPtrArray *tasks, const char *output,
                               const CkMergeOptions *options, const GPtrArray *checksums,
                               GError **error)
{
    g_autoptr(CkMergeSummary) summary = ck_merge_summary_new();
    g_autoptr(CkMergePlan) plan = fold_tasks(tasks, options, summary->warnings, error);
    g_autoptr(CkMergeOutput) destination = plan ? ck_merge_output_open(output, error) : NULL;
    if (!destination)
        return NULL;
    for (guint i = 0; i < plan->groups->len; i++)
        if (!write_result(destination, output, plan->groups->pdata[i], checksums, summary, error))
            return NULL;
    return g_steal_pointer(&summary);
}
