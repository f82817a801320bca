#include "base/dry_run.h"
#include "base/message.h"
#include "base/text.h"
#include "cli/json/tune_config.h"
#include "cli/terminal.h"
#include "cmd/tune/tune.h"
#include "tune/log/config_file.h"
#include "tune/log/template.h"

enum {
    REFUSALS_SHOWN = 20
};

static const char *const libraries[] = {"hipblaslt", "rocblas", NULL};

/* Rounding never makes a part look like all or nothing. */
static double percent_of(double work, const CkTally *tally)
{
    if (work <= 0)
        return 0;
    return work >= tally->work * (1 - 1e-12) ? 100 : CLAMP(100 * work / tally->work, 0.1, 99.9);
}

static void add_amount(CkTable *table, uint64_t calls, double work, const CkTally *tally)
{
    const double percent = percent_of(work, tally);
    ck_table_number(table, (double)calls, ck_format_count(calls));
    ck_table_number(table, percent, work > 0 ? g_strdup_printf("%.1f%%", percent) : g_strdup("-"));
}

static void add_share(CkTable *facts, const char *label, const CkShareOfLog *share,
                      const CkTally *tally)
{
    if (share->sizes > 0)
        ck_table_fact(facts, label, "%.1f%% of the work, in %u size%s",
                      percent_of(share->work, tally), share->sizes, ck_plural(share->sizes));
}

static void report_problems(const CkSelection *selection, const CkTally *tally, CkReport *report)
{
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "Problem type", CK_COLUMN_NAME);
    ck_table_column(table, "Sizes", CK_COLUMN_NUMBER);
    ck_table_column(table, "Calls", CK_COLUMN_NUMBER);
    ck_table_column(table, "Work", CK_COLUMN_NUMBER);
    for (guint i = 0; i < selection->problems->len; i++) {
        const CkChosenProblem *problem = selection->problems->pdata[i];
        ck_table_text(table, problem->name);
        ck_table_number(table, problem->sizes->len, ck_format_count(problem->sizes->len));
        add_amount(table, problem->calls, problem->work, tally);
    }
}

static int by_falling_weight(gconstpointer left, gconstpointer right)
{
    const CkRefusal *a = *(const CkRefusal *const *)left;
    const CkRefusal *b = *(const CkRefusal *const *)right;
    return (a->work < b->work) - (a->work > b->work)
               ?: (a->calls < b->calls) - (a->calls > b->calls);
}

static void report_refusals(const CkTally *tally, CkReport *report)
{
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "Not expressed", CK_COLUMN_NAME);
    ck_table_column(table, "First at", CK_COLUMN_NAME);
    ck_table_column(table, "Calls", CK_COLUMN_NUMBER);
    ck_table_column(table, "Work", CK_COLUMN_NUMBER);
    for (guint i = 0; i < MIN(tally->refusals->len, REFUSALS_SHOWN); i++) {
        const CkRefusal *refusal = tally->refusals->pdata[i];
        ck_table_text(table, refusal->reason);
        ck_table_text(table, refusal->place);
        add_amount(table, refusal->calls, refusal->work, tally);
    }
    if (tally->refusals->len > REFUSALS_SHOWN)
        ck_report_text(report, CK_TONE_WARN, "And %u more, which --json lists.",
                       tally->refusals->len - REFUSALS_SHOWN);
}

static void print_report(const CkTally *tally, const CkSelection *selection, const char *path)
{
    g_autoptr(CkReport) report = ck_report_new(NULL);
    if (path)
        ck_report_heading(report, "%s %s", ck_dry_run() ? "Would write" : "Wrote", path);
    CkTable *facts = ck_report_facts(report);
    g_autofree char *calls =
        ck_format_count(tally->calls[CK_BLAS_HIPBLASLT] + tally->calls[CK_BLAS_ROCBLAS]);
    ck_table_fact(facts, "GEMM calls", "%s", calls);
    add_share(facts, "Covered", &selection->chosen, tally);
    add_share(facts, "Already tuned", &selection->known, tally);
    add_share(facts, "Beyond --top", &selection->beyond_top, tally);
    if (path)
        report_problems(selection, tally, report);
    if (tally->refusals->len > 0)
        report_refusals(tally, report);
    ck_report_print(report, stdout);
}

static void print_warnings(const CkTally *tally, const CkSelection *selection)
{
    if (tally->calls[CK_BLAS_HIPBLASLT] && tally->calls[CK_BLAS_ROCBLAS])
        ck_warn("the logs hold calls of both hipBLASLt and rocBLAS, which have logic of their own\n"
                "Pick one with --library hipblaslt or --library rocblas.");
    for (guint i = 0; i < selection->problems->len; i++) {
        const CkChosenProblem *problem = selection->problems->pdata[i];
        if (problem->is_borrowed)
            ck_warn(
                "%s got the search space for DataType %s, which may have no valid kernel for it",
                problem->name, ck_yaml_text(ck_yaml_at(problem->source, 0), "DataType"));
    }
}

static CkTally *read_logs(const CkArgs *args, const CkYamlDoc *template, GError **error)
{
    int library = -1;
    if (!ck_args_choice(args, "library", &library, error))
        return NULL;
    g_autoptr(CkTally) tally = ck_tally_new(library < 0 ? ~0U : 1U << library);
    tally->lacking_instructions = ck_template_lacking_instructions(template);
    for (guint i = 0; i < args->operands->len; i++) {
        const char *path = ck_args_operand(args, i);
        if (!ck_tally_add_log(tally, g_str_equal(path, "-") ? "/dev/stdin" : path, error))
            return NULL;
    }
    g_ptr_array_sort(tally->refusals, by_falling_weight);
    if (g_hash_table_size(tally->shapes) > 0 || tally->refusals->len > 0)
        return g_steal_pointer(&tally);
    ck_error_set(
        error, CK_ERROR_NOT_FOUND,
        "found no call of %s in %s\n"
        "Run the workload with HIPBLASLT_LOG_MASK=32 or ROCBLAS_LAYER=2, and keep both its "
        "output and its errors.",
        library < 0 ? "hipblaslt or rocblas" : libraries[library],
        args->operands->len == 1 ? ck_args_operand(args, 0) : "the logs");
    return NULL;
}

static bool run_config(CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    const char *output = ck_args_value(args, "output");
    if (!output || !ck_args_has(args, "template"))
        return ck_fail(error, CK_ERROR_USAGE, "name %s",
                       output ? "the search space with --template CONFIG"
                              : "the config to write with -o OUT");
    g_autoptr(GPtrArray) logic = ck_args_values(args, "skip-tuned");
    CkSelectionOptions choice = {.logic = logic};
    if (!ck_args_int(args, "top", 1, G_MAXINT, &choice.top, error) ||
        !ck_args_int(args, "cu-count", 1, G_MAXINT, &choice.cu_count, error) ||
        !ck_config_file_check_place(output, error))
        return false;
    g_autoptr(CkYamlDoc) template = ck_template_load(ck_args_value(args, "template"), error);
    g_autoptr(CkTally) tally = template ? read_logs(args, template, error) : NULL;
    g_autoptr(CkSelection) selection =
        tally ? ck_selection_new(tally, template, &choice, error) : NULL;
    if (!selection)
        return false;
    const bool has_sizes = selection->problems->len > 0;
    if (has_sizes && !ck_config_file_write(selection, template, output, error))
        return false;
    print_warnings(tally, selection);
    if (ck_context_json(context))
        ck_json_print_tune_config(tally, selection, has_sizes ? output : NULL);
    else
        print_report(tally, selection, has_sizes ? output : NULL);
    return has_sizes || ck_fail(error, CK_ERROR_FAILED,
                                "no size is left to tune, so %s was not written", output);
}

static const CkOption options[] = {
    {.name = "template",
     .value = "CONFIG",
     .help = "A tuning config with the search space",
     .completes = CK_COMPLETE_FILES},
    {.name = "output",
     .value = "OUT",
     .letter = 'o',
     .help = "The config to write",
     .completes = CK_COMPLETE_FILES},
    {.name = "top", .value = "N", .help = "Keep the N sizes with the most work"},
    {.name = "skip-tuned",
     .value = "LOGIC",
     .help = "Leave out the sizes in this logic file or folder; repeatable",
     .completes = CK_COMPLETE_FILES},
    {.name = "cu-count", .value = "N", .help = "The GPU's compute units, for --skip-tuned"},
    {.name = "library",
     .value = "NAME",
     .help = "Read only the calls of hipblaslt, or of rocblas",
     .choices = libraries},
    {0},
};

const CkCommand ck_tune_config = {
    .name = "config",
    .operands = "LOG...",
    .summary = "Write a tuning config for the GEMMs that a workload runs",
    .details = "A log is the output of a workload under HIPBLASLT_LOG_MASK=32 or ROCBLAS_LAYER=2.\n"
               "\n"
               "Examples:\n"
               "  ck tune config rank*.log --template search.yaml -o model.yaml --top 50",
    .options = options,
    .flags = CK_TAKES_JSON | CK_TAKES_DRY_RUN,
    .completes = CK_COMPLETE_FILES,
    .run = run_config,
};
