#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/live.h"
#include "cmd/tune/tune.h"
#include "tune/run/gpu_model.h"
#include "tune/run/tuner.h"

#include <math.h>
#include <unistd.h>

enum {
    LIVE_TASKS = 8,
    SIZES_SHOWN = 20,
    BAR_WIDTH = 20
};

static char *describe_counts(const CkTuningProgress *progress)
{
    static const CkTaskState others[] = {CK_TASK_RUNNING, CK_TASK_QUEUED, CK_TASK_HELD,
                                         CK_TASK_WAITING, CK_TASK_FAILED};
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u of %u done", ck_tuning_progress_count(progress, CK_TASK_DONE),
                    progress->tuning->tasks->len);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        const guint count = ck_tuning_progress_count(progress, others[i]);
        if (count > 0)
            g_string_append_printf(text, ", %u %s", count, ck_task_state_name(others[i]));
        if (count > 0 && others[i] == CK_TASK_QUEUED && progress->queue_reason)
            g_string_append_printf(text, " (%s)", progress->queue_reason);
        if (count > 0 && others[i] == CK_TASK_HELD && progress->hold_reason)
            g_string_append_printf(text, " (%s)", progress->hold_reason);
    }
    return g_string_free(text, FALSE);
}

static char *describe_progress(const CkTuningProgress *progress)
{
    g_autofree char *counts = describe_counts(progress);
    const double left = ck_tuning_progress_seconds_left(progress);
    /* 0 means that the last tasks have outrun the estimate. */
    g_autofree char *time = left > 0 ? ck_live_clock(ceil(left)) : NULL;
    return time ? g_strdup_printf("%s; about %s left", counts, time) : g_steal_pointer(&counts);
}

static void show_live(const CkTuningProgress *progress, guint done)
{
    const guint total = progress->tuning->tasks->len;
    g_autoptr(GPtrArray) lines = ck_strings_new();
    g_autofree char *bar = ck_live_bar(done, total, BAR_WIDTH);
    g_autofree char *summary = describe_progress(progress);
    g_ptr_array_add(lines, g_strconcat(bar, " ", summary, NULL));
    for (guint i = 0; i < total && lines->len <= LIVE_TASKS; i++) {
        if (progress->tasks[i].state != CK_TASK_RUNNING)
            continue;
        g_autofree char *time = ck_live_clock(ck_tuning_progress_task_seconds(progress, i));
        g_ptr_array_add(lines,
                        g_strdup_printf("  %s  %s  %s", ck_tuning_task(progress->tuning, i)->name,
                                        time, progress->tasks[i].host ?: ""));
    }
    ck_live_show(lines);
}

/* Without a terminal, a line for each hundredth of the tuning is enough. */
void ck_tune_status_show(CkTuningProgress *progress)
{
    const guint done = ck_tuning_progress_count(progress, CK_TASK_DONE);
    const guint percent = (guint)((guint64)done * 100 / progress->tuning->tasks->len);
    if (ck_is_terminal(STDERR_FILENO)) {
        show_live(progress, done);
    } else if (percent != progress->shown_percent) {
        g_autofree char *summary = describe_progress(progress);
        ck_note("%s", summary);
    }
    progress->shown_percent = percent;
}

static void report_never_started(const CkTuningProgress *progress, CkReport *report)
{
    guint count = 0;
    g_autoptr(GPtrArray) reasons = ck_strings_new();
    for (guint i = 0; i < progress->tuning->tasks->len; i++) {
        const CkTaskRecord *record = &progress->tasks[i];
        if (record->state != CK_TASK_FAILED || !record->never_started)
            continue;
        count++;
        ck_strings_add_once(reasons, record->reason ?: "");
    }
    if (count > 0)
        ck_report_heading(report, "%u %s not started", count,
                          count == 1 ? "task was" : "tasks were");
    for (guint i = 0; i < reasons->len; i++)
        ck_report_text(report, CK_TONE_BAD, "%s", (const char *)reasons->pdata[i]);
}

static void report_missing_sizes(const CkTuningProgress *progress, CkReport *report)
{
    const GArray *sizes = progress->missing_sizes;
    if (sizes->len == 0)
        return;
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "Size with no result", CK_COLUMN_TEXT);
    ck_table_column(table, "Task", CK_COLUMN_NAME);
    for (guint i = 0; i < MIN(sizes->len, SIZES_SHOWN); i++) {
        const CkMissingSize *missing = &g_array_index(sizes, CkMissingSize, i);
        ck_table_text(table, missing->size);
        ck_table_text(table, ck_tuning_task(progress->tuning, missing->task)->name);
    }
    if (sizes->len > SIZES_SHOWN)
        ck_report_text(report, CK_TONE_FAINT, "and %u more, which --json lists",
                       sizes->len - SIZES_SHOWN);
}

void ck_tune_status_report_failures(const CkTuningProgress *progress, size_t log_lines,
                                    CkReport *report)
{
    for (guint i = 0; i < progress->tuning->tasks->len; i++) {
        const CkTaskRecord *record = &progress->tasks[i];
        if (record->state != CK_TASK_FAILED || record->never_started)
            continue;
        ck_report_heading(report, "%s failed%s%s", ck_tuning_task(progress->tuning, i)->name,
                          record->host ? " on " : "", record->host ?: "");
        g_auto(GStrv) reason = ck_split_list(record->reason ?: "", "\n");
        for (char **line = reason; *line; line++)
            ck_report_text(report, CK_TONE_BAD, "%s", *line);
        g_auto(GStrv) log = ck_tuning_task_log_end(progress->tuning, i, log_lines);
        g_autofree char *path = ck_tuning_task_log(progress->tuning, i);
        g_autofree char *shown = ck_path_display(path);
        if (log[0])
            ck_report_text(report, CK_TONE_FAINT, "%s ends:", shown);
        for (char **line = log; *line; line++)
            ck_report_text(report, CK_TONE_PLAIN, "  %s", g_strchomp(*line));
    }
    report_never_started(progress, report);
    report_missing_sizes(progress, report);
}

static void report_running(const CkTuningProgress *progress, CkReport *report)
{
    if (ck_tuning_progress_count(progress, CK_TASK_RUNNING) == 0)
        return;
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "Running", CK_COLUMN_NAME);
    ck_table_column(table, "On", CK_COLUMN_TEXT);
    ck_table_column(table, "For", CK_COLUMN_NUMBER);
    for (guint i = 0; i < progress->tuning->tasks->len; i++) {
        if (progress->tasks[i].state != CK_TASK_RUNNING)
            continue;
        const double seconds = ck_tuning_progress_task_seconds(progress, i);
        ck_table_text(table, ck_tuning_task(progress->tuning, i)->name);
        ck_table_text(table, progress->tasks[i].host ?: "");
        ck_table_number(table, seconds, ck_live_clock(seconds));
    }
}

void ck_tune_status_report(const CkTuningProgress *progress, const CkTuningStatus *status,
                           size_t log_lines, CkReport *report)
{
    const CkTuning *tuning = progress->tuning;
    g_autofree char *tasks = describe_progress(progress);
    g_autofree char *final = ck_tuning_path(tuning, CK_TUNE_FINAL_DIR);
    g_autofree char *shown = ck_path_display(final);
    CkTable *facts = ck_report_facts(report);
    ck_table_fact(facts, "Config", "%s", tuning->config);
    ck_table_fact(facts, "State", "%s", ck_tuning_state_name(status->state));
    ck_table_fact(facts, "Tasks", "%s", tasks);
    g_autoptr(GPtrArray) tuners = ck_tuners_describe(progress);
    for (guint i = 0; i < tuners->len; i++)
        ck_table_fact(facts, "Tensile", "%s", (const char *)tuners->pdata[i]);
    if (ck_gpu_model_in_use(progress))
        ck_table_fact(facts, "GPU", "%s", ck_gpu_model_in_use(progress));
    if (status->state == CK_TUNING_DONE && tuning->makes_logic)
        ck_table_fact(facts, "Result", "%s", shown);
    report_running(progress, report);
    ck_tune_status_report_failures(progress, log_lines, report);
    if (status->state != CK_TUNING_DONE && !status->attended)
        ck_report_text(report, CK_TONE_WARN,
                       "Nothing will retry or merge until 'ck tune run' resumes this run.");
}
