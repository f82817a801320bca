#include "cmd/tune/files.h"

#include "base/dry_run.h"
#include "base/path.h"
#include "base/text.h"

enum {
    CHANGES_SHOWN = 5
};

bool ck_split_options_read(const CkArgs *args, CkSplitOptions *options, GError **error)
{
    return ck_args_exclusive(args, error, "task-size", "tasks", NULL) &&
           ck_args_int(args, "task-size", 1, G_MAXINT, &options->task_size, error) &&
           ck_args_int(args, "tasks", 1, CK_SPLIT_MAX_TASKS, &options->tasks, error);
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

static void add_change(CkTable *table, const CkMergeChange *change)
{
    const double gain = ck_merge_gain_percent(change);
    ck_table_text(table, change->size);
    ck_table_number(table, change->speed_before, g_strdup_printf("%g", change->speed_before));
    ck_table_number(table, change->speed_after, g_strdup_printf("%g", change->speed_after));
    ck_table_number(table, gain, isnan(gain) ? g_strdup("-") : g_strdup_printf("%+.1f%%", gain))
        ->tone = change->speed_after > change->speed_before ? CK_TONE_GOOD : CK_TONE_BAD;
}

/* The largest gains, and the largest losses. */
static void report_changes(const CkMergedFile *file, CkReport *report)
{
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "Largest changes", CK_COLUMN_NAME);
    ck_table_column(table, "Before", CK_COLUMN_NUMBER);
    ck_table_column(table, "After", CK_COLUMN_NUMBER);
    ck_table_column(table, "Change", CK_COLUMN_NUMBER);
    guint gains = 0;
    guint losses_left = file->sizes_slower;
    for (guint i = 0; i < file->changes->len; i++) {
        const CkMergeChange *change = &g_array_index(file->changes, CkMergeChange, i);
        if (change->speed_after > change->speed_before ? gains++ < CHANGES_SHOWN
                                                       : losses_left-- <= CHANGES_SHOWN)
            add_change(table, change);
    }
}

static void report_file(const CkMergedFile *file, CkReport *report)
{
    g_autofree char *path = ck_path_display(file->path);
    ck_report_heading(report, "%s %s", ck_dry_run() ? "Would write" : "Wrote", path);
    CkTable *facts = ck_report_facts(report);
    ck_table_fact(facts, "From", "%u file%s for %s", file->inputs, ck_plural(file->inputs),
                  file->architecture);
    ck_table_fact(facts, "Sizes", "%u: %u added, %u improved", file->sizes, file->sizes_added,
                  file->sizes_improved);
    if (!isnan(file->mean_gain_percent))
        ck_table_fact(facts, "Improved by", "%.1f%% on average, %.1f%% at best",
                      file->mean_gain_percent, file->best_gain_percent);
    if (file->sizes_slower)
        ck_table_fact(facts, "Made slower", "%u, by --force", file->sizes_slower);
    ck_table_fact(facts, "Solutions", "%u: %u added, %u removed", file->solutions,
                  file->solutions_added, file->solutions_removed);
    if (file->changes->len)
        report_changes(file, report);
}

void ck_merge_summary_report(const CkMergeSummary *summary, CkReport *report)
{
    for (guint i = 0; i < summary->files->len; i++)
        report_file(&g_array_index(summary->files, CkMergedFile, i), report);
    for (guint i = 0; i < summary->warnings->len; i++)
        ck_report_text(report, CK_TONE_WARN, "Warning: %s.",
                       (const char *)summary->warnings->pdata[i]);
}
