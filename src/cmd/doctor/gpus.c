#include "cli/json/gpus.h"
#include "base/message.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "cmd/table.h"

static void add_row(CkTable *table, const CkGpuStatus *status)
{
    const CkGpu *gpu = status->gpu;
    const CkGpuUse *use = &status->use;
    ck_table_textf(table, "%u", gpu->position);
    ck_table_text(table, gpu->target ? gpu->target : "unknown");
    if (gpu->compute_units)
        ck_table_textf(table, "%u", gpu->compute_units);
    else
        ck_table_text(table, "-");
    ck_table_text(table, gpu->device ? gpu->device : "-");
    CkCell *busy = use->busy_percent < 0 ? ck_table_text(table, "-")
                                         : ck_table_textf(table, "%d%%", use->busy_percent);
    busy->tone = status->busy ? CK_TONE_WARN : CK_TONE_PLAIN;
    if (use->memory_bytes < 0)
        ck_table_text(table, "-");
    else
        ck_table_number(table, (double)use->memory_bytes,
                        ck_format_bytes((uint64_t)use->memory_bytes));
    ck_table_text(table, gpu->name);
}

static void print_table(const GArray *statuses)
{
    g_autoptr(CkReport) report = ck_report_new(NULL);
    if (statuses->len == 0) {
        ck_report_text(report, CK_TONE_PLAIN, "No GPU is visible.");
    } else {
        CkTable *table = ck_report_table(report);
        ck_table_column(table, "GPU", CK_COLUMN_NUMBER);
        ck_table_column(table, "Target", CK_COLUMN_TEXT);
        ck_table_column(table, "CUs", CK_COLUMN_NUMBER);
        ck_table_column(table, "Device", CK_COLUMN_TEXT);
        ck_table_column(table, "Busy", CK_COLUMN_NUMBER);
        ck_table_column(table, "Memory", CK_COLUMN_NUMBER);
        ck_table_column(table, "Name", CK_COLUMN_NAME);
        for (guint i = 0; i < statuses->len; i++)
            add_row(table, &g_array_index(statuses, CkGpuStatus, i));
    }
    for (guint i = 0; i < statuses->len; i++) {
        const CkGpuHolder *holder = g_array_index(statuses, CkGpuStatus, i).holder;
        g_autofree char *who = holder ? ck_gpu_holder_describe(holder) : NULL;
        if (who)
            ck_report_text(report, CK_TONE_WARN, "GPU %u is held by %s", i, who);
    }
    ck_report_print(report, stdout);
}

static bool fail_undecided(const CkGpus *gpus, GError **error)
{
    g_autofree char *problems = ck_strings_join(gpus->problems, "\n");
    ck_error_set(error, CK_ERROR_FAILED, "cannot tell which GPUs programs will see\n%s:", problems);
    for (guint i = 0; i < gpus->undecided->len; i++) {
        const CkGpu *gpu = gpus->undecided->pdata[i];
        ck_error_hint(error, "  %u  %s  %s", gpu->index, gpu->uuid ? gpu->uuid : "-",
                      gpu->name ? gpu->name : "");
    }
    return false;
}

static bool run(CkContext *context, GError **error)
{
    if (!ck_args_exclusive(context->args, error, "count", "ids", "json", NULL))
        return false;
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_THOROUGH);
    if (gpus->undecided->len > 0)
        return fail_undecided(gpus, error);
    if (ck_args_has(context->args, "count")) {
        printf("%u\n", gpus->visible->len);
        return true;
    }
    if (ck_args_has(context->args, "ids")) {
        for (guint i = 0; i < gpus->visible->len; i++)
            printf("%u\n", i);
        return true;
    }
    g_autoptr(GArray) statuses = ck_gpu_statuses(gpus);
    if (ck_context_json(context)) {
        ck_json_print_gpus(statuses, gpus->problems);
        return true;
    }
    print_table(statuses);
    ck_warn_each(gpus->problems);
    return true;
}

static const CkOption options[] = {
    {"count", .help = "Print only how many there are"},
    {"ids", .help = "Print only their indices, one a line"},
    {0},
};

const CkCommand ck_cmd_gpus = {
    .name = "gpus",
    .summary = "List the visible GPUs, their use and who holds them",
    .details = "'ck start --gpus' takes these indices. 'ck docker gpus' lists the container's.\n"
               "\n"
               "Examples:\n"
               "  ck gpus\n"
               "  ck gpus --count",
    .options = options,
    .flags = CK_TAKES_JSON,
    .run = run,
};
