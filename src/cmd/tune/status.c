#include "cli/json/tuning.h"
#include "cli/live.h"
#include "cli/terminal.h"
#include "cmd/tune/tune.h"
#include "tune/run/place.h"

static bool run_status(CkContext *context, GError **error)
{
    int64_t log_lines = CK_TUNE_LOG_LINES;
    if (!ck_args_int(context->args, "lines", 0, 100000, &log_lines, error))
        return false;
    g_autoptr(CkTuning) tuning = ck_tuning_open_here(ck_args_operand(context->args, 0), error);
    if (!tuning)
        return false;
    g_autoptr(CkTuningOptions) options = ck_tuning_options_load(tuning, error);
    g_autoptr(CkTuningProgress) progress = ck_tuning_progress_new(tuning);
    CkTuningStatus status;
    if (!options || !ck_control_look(progress, options, &status, error))
        return false;
    const bool watching = ck_args_has(context->args, "watch");
    if (watching) {
        const bool ended = ck_control_watch(progress, options, &status, ck_tune_status_show, error);
        ck_live_erase();
        if (!ended)
            return false;
    }
    if (ck_context_json(context)) {
        ck_json_print_tuning(progress, status.state, (size_t)log_lines, NULL);
    } else {
        g_autoptr(CkReport) report = ck_report_new(NULL);
        ck_tune_status_report(progress, &status, (size_t)log_lines, report);
        ck_report_print(report, stdout);
    }
    return ck_pass_status(watching && status.state != CK_TUNING_DONE, error);
}

static const CkOption options[] = {
    {.name = "watch",
     .letter = 'w',
     .help = "Show live progress until the run stops; fail unless it is done"},
    {.name = "lines",
     .value = "N",
     .letter = 'n',
     .help = "Lines of each failed task's log (default: 10)"},
    {0},
};

const CkCommand ck_tune_status = {
    .name = "status",
    .operands = "DIR",
    .summary = "Show a run's progress, its time left and its failed tasks",
    .details = "Examples:\n"
               "  ck tune status runs/sgemm --watch",
    .options = options,
    .flags = CK_TAKES_JSON,
    .completes = CK_COMPLETE_FOLDERS,
    .run = run_status,
};
