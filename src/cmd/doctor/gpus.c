#include "cli/json/gpus.h"
#include "base/message.h"
#include "cli/terminal.h"
#include "cmd/table.h"
#include "host/gpu.h"

static void print_table(const CkGpus *gpus)
{
    g_autoptr(CkReport) report = ck_report_new(NULL);
    if (gpus->visible->len == 0) {
        ck_report_text(report, CK_TONE_PLAIN, "No GPU is visible.");
    } else {
        CkTable *table = ck_report_table(report);
        ck_table_column(table, "GPU", CK_COLUMN_NUMBER);
        ck_table_column(table, "Target", CK_COLUMN_TEXT);
        ck_table_column(table, "Compute units", CK_COLUMN_NUMBER);
        ck_table_column(table, "Device", CK_COLUMN_TEXT);
        ck_table_column(table, "Name", CK_COLUMN_NAME);
        for (guint i = 0; i < gpus->visible->len; i++) {
            const CkGpu *gpu = gpus->visible->pdata[i];
            ck_table_textf(table, "%u", i);
            ck_table_text(table, gpu->target ? gpu->target : "unknown");
            if (gpu->compute_units)
                ck_table_textf(table, "%u", gpu->compute_units);
            else
                ck_table_text(table, "-");
            ck_table_text(table, gpu->device ? gpu->device : "-");
            ck_table_text(table, gpu->name);
        }
    }
    ck_report_print(report, stdout);
    ck_warn_each(gpus->problems);
}

static bool run(CkContext *context, GError **error)
{
    if (!ck_args_exclusive(context->args, error, "count", "ids", "json", NULL))
        return false;
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_THOROUGH);
    if (ck_context_json(context))
        ck_json_print_gpus(gpus);
    else if (ck_args_has(context->args, "count"))
        printf("%u\n", gpus->visible->len);
    else if (!ck_args_has(context->args, "ids"))
        print_table(gpus);
    else
        for (guint i = 0; i < gpus->visible->len; i++)
            printf("%u\n", i);
    return true;
}

static const CkOption options[] = {
    {"count", .help = "Print only how many there are"},
    {"ids", .help = "Print only their indices, one a line"},
    {0},
};

const CkCommand ck_cmd_gpus = {
    .name = "gpus",
    .summary = "List the GPUs that programs started here will see",
    .details = "'ck start --gpus' takes these indices. 'ck docker gpus' lists the container's.",
    .options = options,
    .flags = CK_TAKES_JSON,
    .run = run,
};
