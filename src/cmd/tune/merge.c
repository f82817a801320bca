#include "base/text.h"
#include "cli/terminal.h"
#include "cmd/tune/files.h"
#include "tune/run/merge_runs.h"

enum {
    TASKS_NAMED = 5
};

/* "7 tasks have no result: a, b, c, d, e, ..." */
static char *describe_missing(const GPtrArray *missing)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u %s no result", missing->len,
                    missing->len == 1 ? "task has" : "tasks have");
    for (guint i = 0; i < MIN(missing->len, TASKS_NAMED); i++)
        g_string_append_printf(text, "%s %s", i ? "," : ":", (const char *)missing->pdata[i]);
    if (missing->len > TASKS_NAMED)
        g_string_append_printf(text, " and %u more", missing->len - TASKS_NAMED);
    return g_string_free(text, FALSE);
}

static bool gather_inputs(const CkArgs *args, GPtrArray *inputs, GPtrArray *missing, GError **error)
{
    for (guint i = 0; i < args->operands->len; i++)
        if (!ck_merge_expand_run(ck_args_operand(args, i), inputs, missing, error))
            return false;
    if (missing->len == 0 || (inputs->len > 0 && ck_args_has(args, "partial")))
        return true;
    g_autofree char *description = describe_missing(missing);
    return ck_fail(error, CK_ERROR_FAILED, "%s\nFinish the run with 'ck tune run'%s.", description,
                   inputs->len ? ", or merge the finished tasks with --partial" : "");
}

static void show(const CkContext *context, const CkMergeSummary *summary, const GPtrArray *missing)
{
    if (ck_context_json(context)) {
        g_autoptr(CkJson) json = ck_json_new_object();
        ck_merge_summary_json(summary, json);
        ck_json_add_strings(json, "missing_tasks", missing);
        ck_json_print(json);
        return;
    }
    g_autoptr(CkReport) report = ck_report_new(NULL);
    ck_merge_summary_report(summary, report);
    ck_report_print(report, stdout);
}

static bool run_merge(CkContext *context, GError **error)
{
    const char *output = ck_args_value(context->args, "output");
    if (!output || !*output)
        return ck_fail(error, CK_ERROR_USAGE, "say where the merged logic goes, with -o OUT");
    CkMergeOptions options = {.keep_replaced = true};
    g_autoptr(GPtrArray) inputs = ck_strings_new();
    g_autoptr(GPtrArray) missing = ck_strings_new();
    if (!ck_merge_options_read(context->args, &options, error) ||
        !gather_inputs(context->args, inputs, missing, error))
        return false;
    g_autoptr(CkMergeSummary) summary = ck_merge(inputs, output, &options, error);
    if (!summary)
        return false;
    if (missing->len)
        g_ptr_array_add(summary->warnings, describe_missing(missing));
    show(context, summary, missing);
    return true;
}

static const CkOption merge_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "OUT",
     .help = "Folder for the merged files, or one file ending in .yaml",
     .completes = CK_COMPLETE_FILES,
     .is_result = true},
    CK_MERGE_OPTIONS,
    {.name = "partial", .help = "Merge a run even though some of its tasks have no result"},
    {0},
};

const CkCommand ck_tune_merge = {
    .name = "merge",
    .operands = "INPUT...",
    .summary = "Merge library logic, keeping the fastest solution for each size",
    .details =
        "An INPUT is a logic file, a folder of them, or a tuning run; the first is the base.\n"
        "Each architecture and problem type gets a file, named after its first input.\n"
        "\n"
        "Examples:\n"
        "  ck tune merge -o merged shipped/ runs/sgemm/Results/Final\n"
        "  ck tune merge -o so-far --partial runs/sgemm",
    .options = merge_options,
    .flags = CK_TAKES_JSON | CK_TAKES_DRY_RUN,
    .completes = CK_COMPLETE_FILES,
    .run = run_merge,
};
