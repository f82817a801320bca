#include "cmd/tune/files.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"

#include <math.h>

enum {
    CHANGES_SHOWN = 5,
    REJECTED_SHOWN = 20,
};

bool ck_split_options_read(const CkArgs *args, CkSplitOptions *options, GError **error)
{
    int way = -1;
    if (!ck_args_choice(args, "split-by", &way, error))
        return false;
    options->by = (CkSplitWay)(CK_SPLIT_BY_SIZES + way);
    if (options->by == CK_SPLIT_BY_KERNELS && !ck_args_has(args, "tasks"))
        return ck_fail(error, CK_ERROR_USAGE, "--split-by kernels needs --tasks N");
    return ck_args_exclusive(args, error, "task-size", "tasks", NULL) &&
           ck_args_int(args, "task-size", 1, G_MAXINT, &options->task_size, error) &&
           ck_args_int(args, "tasks", 1, CK_SPLIT_MAX_TASKS, &options->tasks, error);
}

void ck_split_suggest(const CkSplitPlan *plan, const CkSplitOptions *options, const char *where)
{
    double now = 0;
    double then = 0;
    const guint tasks = ck_split_suggest_kernel_tasks(plan, options, &now, &then);
    if (tasks > 0 && now < 2 * then)
        ck_note("Split by sizes, this is only %u task%s, with %.0f kernels to compile.\n"
                "With --split-by kernels --tasks %u%s, more GPUs can share that work.",
                plan->tasks->len, ck_plural(plan->tasks->len), now, tasks, where);
    else if (tasks > 0)
        ck_note("Split by sizes, %u task%s will compile up to %.0f kernels.\n"
                "With --split-by kernels --tasks %u%s, the tasks would share %.0f.",
                plan->tasks->len, ck_plural(plan->tasks->len), now, tasks, where, then);
}

static bool read_force_merge(const char *value, bool *force, GError **error)
{
    *force = g_ascii_strcasecmp(value, "true") == 0 || g_str_equal(value, "1");
    return *force || g_ascii_strcasecmp(value, "false") == 0 || g_str_equal(value, "0") ||
           ck_fail(error, CK_ERROR_USAGE, "--force_merge takes true or false, not '%s'", value);
}

bool ck_merge_options_read(const CkArgs *args, CkMergeOptions *options, GError **error)
{
    options->force |= ck_args_has(args, "force");
    options->no_trim |= ck_args_has(args, "no-trim") || ck_args_has(args, "notrim");
    options->tags |= ck_args_has(args, "tags") || ck_args_has(args, "add_solution_tags");
    const char *force_merge = ck_args_value(args, "force_merge");
    return ck_args_exclusive(args, error, "force", "force_merge", NULL) &&
           (!force_merge || read_force_merge(force_merge, &options->force, error));
}

static void add_speed(CkTable *table, double speed)
{
    ck_table_number(table, speed, g_strdup_printf("%g", speed));
}

static void add_change(CkTable *table, const CkMergeChange *change)
{
    const double gain = change->gain_percent;
    ck_table_text(table, change->size);
    add_speed(table, change->speed_before);
    add_speed(table, change->speed_after);
    CkCell *cell = ck_table_number(table, gain,
                                   isnan(gain) ? g_strdup("?") : g_strdup_printf("%+.1f%%", gain));
    if (gain > 0 || gain < 0)
        cell->tone = gain > 0 ? CK_TONE_GOOD : CK_TONE_BAD;
}

static CkTable *new_change_table(CkReport *report, const char *title, const char *before,
                                 const char *after)
{
    CkTable *table = ck_report_table(report);
    ck_table_column(table, title, CK_COLUMN_NAME);
    ck_table_column(table, before, CK_COLUMN_NUMBER);
    ck_table_column(table, after, CK_COLUMN_NUMBER);
    ck_table_column(table, "Change", CK_COLUMN_NUMBER);
    return table;
}

/* The largest gains, the largest losses, and a few of the rest. */
static void report_changes(const CkMergedFile *file, CkReport *report)
{
    CkTable *table = new_change_table(report, "Largest changes", "Before", "After");
    guint gains = 0;
    guint others = 0;
    guint losses_left = file->sizes_slower;
    for (guint i = 0; i < file->changes->len; i++) {
        const CkMergeChange *change = &g_array_index(file->changes, CkMergeChange, i);
        const guint place = change->gain_percent > 0   ? ++gains
                            : change->gain_percent < 0 ? losses_left--
                                                       : ++others;
        if (place <= CHANGES_SHOWN)
            add_change(table, change);
    }
}

static void report_rest(const GArray *changes, CkReport *report)
{
    if (changes->len > REJECTED_SHOWN)
        ck_report_text(report, CK_TONE_WARN, "And %u more, which --json lists.",
                       changes->len - REJECTED_SHOWN);
}

static void report_lost(const GArray *lost, CkReport *report)
{
    CkTable *table = new_change_table(report, "Retuned, but not taken", "Kept", "Offered");
    for (guint i = 0; i < MIN(lost->len, REJECTED_SHOWN); i++)
        add_change(table, &g_array_index(lost, CkMergeChange, i));
    report_rest(lost, report);
}

static void report_impossible(const GArray *impossible, CkReport *report)
{
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "Left out", CK_COLUMN_NAME);
    ck_table_column(table, "Impossible speed", CK_COLUMN_NUMBER);
    for (guint i = 0; i < MIN(impossible->len, REJECTED_SHOWN); i++) {
        const CkMergeChange *row = &g_array_index(impossible, CkMergeChange, i);
        ck_table_text(table, row->size);
        add_speed(table, row->speed_after);
    }
    report_rest(impossible, report);
}

static void report_file(const CkMergedFile *file, CkReport *report)
{
    g_autofree char *path = ck_path_display(file->path);
    const char *wrote = ck_dry_run() ? "Would write" : "Wrote";
    ck_report_heading(report, "%s %s", file->written ? wrote : "No change to", path);
    CkTable *facts = ck_report_facts(report);
    ck_table_fact(facts, "From", "%u file%s for %s", file->inputs, ck_plural(file->inputs),
                  file->architecture);
    ck_table_fact(facts, "Sizes", "%u: %u added, %u improved", file->sizes, file->sizes_added,
                  file->sizes_improved);
    if (file->sizes_improved)
        ck_table_fact(facts, "Improved by", "%.1f%% on average, %.1f%% at best",
                      file->mean_gain_percent, file->best_gain_percent);
    if (file->sizes_replaced)
        ck_table_fact(facts, "Replaced", "%u, with no gain that the speeds can show",
                      file->sizes_replaced);
    if (file->sizes_slower)
        ck_table_fact(facts, "Made slower", "%u, by --force", file->sizes_slower);
    ck_table_fact(facts, "Solutions", "%u: %u added, %u removed", file->solutions,
                  file->solutions_added, file->solutions_removed);
    if (file->changes->len)
        report_changes(file, report);
    if (file->lost->len)
        report_lost(file->lost, report);
    if (file->rows_in_other_unit)
        ck_report_text(report, CK_TONE_WARN,
                       "For %u of these, the two speeds seem to be in different units, such as "
                       "GFLOPS and percent of peak. --force takes the tuned rows.",
                       file->rows_in_other_unit);
    if (file->impossible->len)
        report_impossible(file->impossible, report);
}

void ck_merge_summary_report(const CkMergeSummary *summary, CkReport *report)
{
    guint copied = 0;
    guint untouched = 0;
    for (guint i = 0; i < summary->files->len; i++) {
        const CkMergedFile *file = &g_array_index(summary->files, CkMergedFile, i);
        if (!file->is_copy)
            report_file(file, report);
        else if (file->written)
            copied++;
        else
            untouched++;
    }
    if (copied)
        ck_report_text(report, CK_TONE_PLAIN, "%s %u file%s that nothing was merged into.",
                       ck_dry_run() ? "Would copy" : "Copied", copied, ck_plural(copied));
    if (untouched)
        ck_report_text(report, CK_TONE_PLAIN,
                       "No change to %u file%s that nothing was merged into.", untouched,
                       ck_plural(untouched));
    for (guint i = 0; i < summary->warnings->len; i++)
        ck_report_text(report, CK_TONE_WARN, "Warning: %s.",
                       (const char *)summary->warnings->pdata[i]);
}
