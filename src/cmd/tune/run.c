#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "cli/json/tuning.h"
#include "cli/live.h"
#include "cli/terminal.h"
#include "cmd/tune/files.h"
#include "cmd/tune/tune.h"
#include "tune/image/contract.h"
#include "tune/run/drive.h"
#include "tune/run/results.h"

static bool fail_on_missing(const CkTuningProgress *progress, bool merged, GError **error)
{
    const guint total = progress->tuning->tasks->len;
    const guint done = ck_tuning_progress_count(progress, CK_TASK_DONE);
    const guint sizes = progress->missing_sizes->len;
    bool repeats = false;
    for (guint task = 0; task < total; task++)
        repeats |= progress->tasks[task].repeats;
    if (done < total) {
        ck_error_set(error, CK_ERROR_FAILED, "%u of %u tasks failed", total - done, total);
        ck_error_hint(
            error,
            repeats
                ? "Correct the cause and run this again; with --amend, if you change the config."
                : "Run this again to retry them.");
    } else if (sizes > 0) {
        ck_error_set(error, CK_ERROR_FAILED, "%u %s no result", sizes,
                     sizes == 1 ? "size has" : "sizes have");
        ck_error_hint(error,
                      "No kernel of the config could run %s. Correct the config, and run this "
                      "again with --amend.",
                      sizes == 1 ? "it" : "them");
    } else {
        return true;
    }
    if (!merged && done > 0)
        ck_error_hint(error, "Add --partial to merge the results that there are.");
    return false;
}

bool ck_tune_conclude(CkTuningProgress *progress, const CkTuningOptions *options, bool json,
                      GError **error)
{
    const CkTuning *tuning = progress->tuning;
    g_autoptr(CkMergeSummary) summary = NULL;
    if (!ck_results_find_missing(progress, error) ||
        !ck_control_merge(tuning, options, &summary, error))
        return false;
    const bool whole = ck_tuning_progress_count(progress, CK_TASK_DONE) == tuning->tasks->len &&
                       progress->missing_sizes->len == 0;
    if (whole && tuning->makes_logic && !ck_tuning_marked(tuning, CK_MARK_MERGED))
        return ck_fail(error, CK_ERROR_FAILED,
                       "some results were changed or removed during the run\n"
                       "Run this again to redo those tasks.");
    if (json) {
        ck_json_print_tuning(progress, whole ? CK_TUNING_DONE : CK_TUNING_FAILED, CK_TUNE_LOG_LINES,
                             summary);
    } else {
        g_autoptr(CkReport) report = ck_report_new(NULL);
        ck_tune_status_report_failures(progress, CK_TUNE_LOG_LINES, report);
        if (summary)
            ck_merge_summary_report(summary, report);
        else if (whole)
            ck_report_text(report, CK_TONE_GOOD, "All tasks are done. They left nothing to merge.");
        ck_report_print(report, stdout);
    }
    return fail_on_missing(progress, summary != NULL, error);
}

static void report_detached(const CkTuningProgress *progress, bool json)
{
    g_autofree char *shown = ck_path_display(progress->tuning->dir);
    g_autofree char *dir = ck_shell_quote(shown);
    ck_note("The run goes on, and will merge into " CK_TUNE_FINAL_DIR ".\n"
            "Follow it with: ck tune status --watch %s",
            dir);
    if (json)
        ck_json_print_tuning(progress, CK_TUNING_RUNNING, 0, NULL);
}

static bool run_run(CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    CkSplitOptions split = {0};
    if (!ck_split_options_read(args, &split, error))
        return false;
    g_autoptr(CkTuningSetup) setup =
        ck_tuning_setup_new(ck_args_operand(args, 0), ck_args_operand(args, 1), &split,
                            ck_args_has(args, "amend"), error);
    if (!setup)
        return false;
    g_autoptr(CkTuningOptions) options = ck_tune_read_options(context, setup->tuning, error);
    if (!options)
        return false;
    if (!setup->resumed)
        ck_split_suggest(setup->plan, &split, " and a new folder");
    g_autoptr(CkTuningProgress) progress = ck_tuning_progress_new(setup->tuning);
    bool detach = ck_args_has(args, "detach");
    const bool driven =
        ck_tuning_drive(setup, options, progress, &detach, ck_tune_status_show, error);
    ck_live_erase();
    if (!driven || ck_dry_run())
        return driven;
    if (!detach)
        return ck_tune_conclude(progress, options, ck_context_json(context), error);
    report_detached(progress, ck_context_json(context));
    return true;
}

static const CkOption options[] = {
    {.name = "image",
     .value = "IMAGE",
     .help =
         "An image in the engine, or a .tar, .sif or .sqsh (default: " CK_TUNE_DEFAULT_IMAGE ")",
     .completes = CK_COMPLETE_FILES},
    {.name = "runtime",
     .value = "NAME",
     .help = "docker, podman, apptainer or pyxis (default: as the image suggests)",
     .choices = ck_runtime_names},
    {.name = "tensile",
     .value = "PATH",
     .help = "Run this Tensile, or source tree, with no container",
     .completes = CK_COMPLETE_FILES},
    {.name = "client",
     .value = "FILE",
     .help = "Its benchmark client (default: the one beside it, or in its build)",
     .completes = CK_COMPLETE_FILES},
    {.name = "container-arg", .value = "ARG", .help = "An argument for the runtime; repeatable"},
    {.name = "tensile-arg", .value = "ARG", .help = "An argument for Tensile; repeatable"},
    CK_SPLIT_OPTIONS,
    {.name = "gpus", .value = "LIST", .help = "Use only these of this machine's GPUs, as 0,2"},
    {.name = "throttle", .value = "N", .help = "Run at most N tasks at a time"},
    {.name = "jobs", .value = "N", .letter = 'j', .help = "As --throttle"},
    {.name = "retries", .value = "N", .help = "Try a failed task N more times (default: 2)"},
    {.name = "timeout", .value = "TIME", .help = "Fail a task that runs longer, as 90, 30m or 2h"},
    {.name = "amend",
     .help = "Go on with a changed config, keeping the tasks that it does not alter"},
    {.name = "detach", .help = "Return once under way; retries and the merge still happen"},
    {.name = "slurm", .help = "Run the tasks as Slurm job arrays"},
    {.name = "local", .help = "Resume a Slurm run on this machine"},
    {.name = "partition", .value = "NAME", .letter = 'p', .help = "Slurm partition"},
    {.name = "account", .value = "NAME", .letter = 'A', .help = "Slurm account"},
    {.name = "time", .value = "TIME", .help = "Slurm time limit of each task"},
    {.name = "gres", .value = "SPEC", .help = "What each task asks Slurm for (default: gpu:1)"},
    {.name = "cpus", .value = "N", .help = "CPUs for each Slurm task, which compiles with them"},
    {.name = "max-submit", .value = "N", .help = "Keep your jobs in Slurm's queue to N at most"},
    {.name = "sbatch",
     .value = "OPTIONS",
     .help = "More options for sbatch; repeatable, or after --"},
    {.name = "poll",
     .value = "SECONDS",
     .help = "Time between looks at Slurm (default: 2, growing to 30)"},
    CK_MERGE_OPTIONS,
    {.name = "partial", .help = "Merge the results even when tasks failed or sizes are missing"},
    {0},
};

const CkCommand ck_tune_run = {
    .name = "run",
    .operands = "CONFIG DIR [SBATCH_OPTION...]",
    .summary = "Split a config, run its tasks and merge the results",
    .details =
        "Run it again to resume: finished tasks are kept. Without --image or --tensile, a\n"
        "resumed run keeps the options that it had. The result is in DIR/" CK_TUNE_FINAL_DIR ".\n"
        "\n"
        "Examples:\n"
        "  ck tune run sgemm.yaml runs/sgemm\n"
        "  ck tune run sgemm.yaml runs/sgemm --slurm -p mi300 --image rocm.sif --detach",
    .options = options,
    .flags = CK_TAKES_JSON | CK_TAKES_DRY_RUN,
    .completes = CK_COMPLETE_FILES,
    .run = run_run,
};
