#include "base/dry_run.h"
#include "base/message.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "cmd/tune/files.h"
#include "tune/split/task_files.h"

static void print_report(const CkSplitPlan *plan, const char *dir, const GPtrArray *removed)
{
    const guint count = plan->tasks->len;
    const CkSplitTask *largest = ck_split_task(plan, 0);
    double sizes = 0;
    double cost = 0;
    for (guint i = 0; i < count; i++) {
        const CkSplitTask *task = ck_split_task(plan, i);
        sizes += task->sizes;
        cost += task->cost;
        if (task->cost > largest->cost)
            largest = task;
    }
    g_autoptr(CkReport) report = ck_report_new(NULL);
    ck_report_heading(report, "%s %u task%s to %s", ck_dry_run() ? "Would write" : "Wrote", count,
                      ck_plural(count), dir);
    CkTable *facts = ck_report_facts(report);
    ck_table_fact(facts, "Sizes", "%.0f", sizes);
    ck_table_fact(facts, "Timings", "at most %.0f (sizes times candidate kernels)", cost);
    if (count > 1)
        ck_table_fact(facts, "Largest task", "%s, %.1f times the average", largest->name,
                      largest->cost * count / cost);
    if (removed->len)
        ck_table_fact(facts, ck_dry_run() ? "Would remove" : "Removed",
                      "%u task%s of an earlier split", removed->len, ck_plural(removed->len));
    ck_report_print(report, stdout);
}

static void print_notes(const CkSplitPlan *plan, const CkSplitOptions *options,
                        const GPtrArray *foreign)
{
    const int64_t wanted = options->tasks;
    const char *bound = options->by == CK_SPLIT_BY_KERNELS
                            ? "each needs a candidate of its own"
                            : "an entry of ProblemSizes is never cut";
    if (wanted && plan->tasks->len != wanted)
        ck_note("This config makes %s %u task%s: %s",
                plan->tasks->len > wanted ? "at least" : "at most", plan->tasks->len,
                ck_plural(plan->tasks->len),
                plan->tasks->len > wanted ? "each group needs one of its own" : bound);
    ck_split_suggest(plan, options, "");
    if (!plan->makes_logic)
        ck_warn("the config has no LibraryLogic, so its tasks will leave nothing to merge");
    if (foreign->len)
        ck_warn("left %u file%s named like a task but not of this split, starting with %s",
                foreign->len, ck_plural(foreign->len), (const char *)foreign->pdata[0]);
}

static bool run_split(CkContext *context, GError **error)
{
    CkSplitOptions options = {0};
    if (!ck_split_options_read(context->args, &options, error))
        return false;
    const char *dir = ck_args_operand(context->args, 1);
    g_autoptr(CkSplitPlan) plan = ck_split_plan(ck_args_operand(context->args, 0), &options, error);
    g_autoptr(GPtrArray) removed = ck_strings_new();
    g_autoptr(GPtrArray) foreign = ck_strings_new();
    if (!plan || !ck_split_write_flat(plan, dir, removed, foreign, error))
        return false;
    print_notes(plan, &options, foreign);
    if (ck_context_json(context))
        ck_json_print_split(plan, dir, removed);
    else
        print_report(plan, dir, removed);
    return true;
}

static const CkOption split_options[] = {CK_SPLIT_OPTIONS, {0}};

const CkCommand ck_tune_split = {
    .name = "split",
    .operands = "CONFIG DIR",
    .summary = "Cut a tuning config into tasks that can run side by side",
    .details = "Each task is a whole config with one problem, one group and some of its sizes,\n"
               "or with --split-by kernels, all its sizes and some of its candidate kernels.\n"
               "\n"
               "Examples:\n"
               "  ck tune split sgemm.yaml tasks --task-size 25\n"
               "  ck tune split sgemm.yaml tasks --tasks 64 --split-by kernels",
    .options = split_options,
    .flags = CK_TAKES_JSON | CK_TAKES_DRY_RUN,
    .completes = CK_COMPLETE_FILES,
    .run = run_split,
};
