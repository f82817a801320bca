#include "base/text.h"
#include "cli/terminal.h"
#include "cmd/tune/files.h"
#include "tune/run/merge_tunings.h"

static bool read_options(const CkArgs *args, CkMergeOptions *options, GError **error)
{
    int64_t is_apu = 0;
    if (!ck_args_int(args, "cu-count", 1, G_MAXINT, &options->cu_count, error) ||
        !ck_args_int(args, "is-apu", 0, 1, &is_apu, error))
        return false;
    options->sets_is_apu = ck_args_has(args, "is-apu");
    options->is_apu = is_apu;
    options->prune = ck_args_has(args, "prune");
    options->no_eff = ck_args_has(args, "no-eff") || ck_args_has(args, "no_eff");
    return ck_merge_options_read(args, options, error);
}

static bool run_merge(CkContext *context, GError **error)
{
    const char *output = ck_args_value(context->args, "output");
    if (!output || !*output)
        return ck_fail(error, CK_ERROR_USAGE, "say where the merged logic goes, with -o OUT");
    CkMergeOptions options = {0};
    if (!read_options(context->args, &options, error))
        return false;
    g_autoptr(GPtrArray) missing = ck_strings_new();
    g_autoptr(CkMergeSummary) summary =
        ck_merge_with_tunings(context->args->operands, output, &options,
                              ck_args_has(context->args, "partial"), missing, error);
    if (!summary)
        return false;
    if (ck_context_json(context)) {
        ck_json_print_merge(summary, missing);
        return true;
    }
    g_autoptr(CkReport) report = ck_report_new(NULL);
    ck_merge_summary_report(summary, report);
    ck_report_print(report, stdout);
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
    {.name = "prune", .help = "Also trim the base's sizes and drop its unused solutions"},
    {.name = "no-eff", .help = "Store 0.0 as the speed of tuned rows, as hipBLASLt ships them"},
    {.name = "no_eff"},
    {.name = "cu-count", .value = "N", .help = "The CUCount of tuned files that state none"},
    {.name = "is-apu", .value = "0|1", .help = "The IsAPU of tuned files that state none"},
    {.name = "partial", .help = "Merge a run even though some of its tasks have no result"},
    {0},
};

const CkCommand ck_tune_merge = {
    .name = "merge",
    .operands = "INPUT...",
    .summary = "Merge library logic, keeping the fastest solution for each size",
    .details =
        "An INPUT is a logic file, a folder of them, or a tuning run; the first is the base.\n"
        "Its rows and solutions stay unless they are beaten, and its other files stay as they "
        "are.\n"
        "A file in OUT is merged into, never replaced.\n"
        "\n"
        "Examples:\n"
        "  ck tune merge -o merged shipped/ runs/sgemm/Results/Final\n"
        "  ck tune merge -o Equality Equality tuned --no-eff --cu-count 80\n"
        "  ck tune merge -o so-far --partial runs/sgemm",
    .options = merge_options,
    .flags = CK_TAKES_JSON | CK_TAKES_DRY_RUN,
    .completes = CK_COMPLETE_FILES,
    .run = run_merge,
};
