#include "cli/build_view.h"

#include "base/fd.h"
#include "base/message.h"
#include "base/text.h"
#include "cli/failure_view.h"
#include "cli/live.h"
#include "cli/terminal.h"

#include <unistd.h>

enum {
    SHOWN_FILES = 5,
    RANKED_JOBS = 3,
    BAR_CELLS = 16,
    WIDE_COLUMNS = 90,
    PIPE_COLUMNS = 80,
    FIGURES_WIDTH = 24,
};

static void append_figure(GString *line, const char *before, char *figure, const char *after)
{
    g_string_append_printf(line, "%s%s%s", before, figure, after);
    g_free(figure);
}

static char *headline(const CkSchedProgress *progress, unsigned columns)
{
    GString *line = g_string_new(NULL);
    if (progress->total == 0) {
        g_string_append(line, "Building");
    } else {
        g_string_printf(line, "[%u/%u]", progress->done, progress->total);
        if (columns >= WIDE_COLUMNS)
            append_figure(line, " ", ck_live_bar(progress->done, progress->total, BAR_CELLS), "");
    }
    append_figure(line, "  ", ck_live_clock(progress->seconds), "");
    if (progress->seconds_left >= 0)
        append_figure(line, ", about ", ck_live_clock(progress->seconds_left + 1), " left");
    append_figure(line, "  memory ", ck_format_bytes(progress->memory_used), "");
    if (progress->memory_budget)
        append_figure(line, " of ", ck_format_bytes(progress->memory_budget), "");
    return g_string_free(line, FALSE);
}

static char *running_line(const CkJobCost *job, unsigned columns)
{
    g_autofree char *time = ck_live_clock(job->seconds);
    g_autofree char *size = ck_format_bytes(job->bytes);
    g_autofree char *name = ck_ellipsize(job->name, MAX(columns, 40) - FIGURES_WIDTH - 1);
    return g_strdup_printf("%11s %10s  %s", time, size, name);
}

static void show_progress(const CkSchedProgress *progress)
{
    const unsigned columns = ck_live_columns();
    const GArray *running = progress->running;
    g_autoptr(GPtrArray) lines = ck_strings_new();
    g_ptr_array_add(lines, headline(progress, columns));
    for (guint i = 0; i < MIN(running->len, SHOWN_FILES); i++)
        g_ptr_array_add(lines, running_line(&g_array_index(running, CkJobCost, i), columns));
    if (progress->waiting_for_memory)
        g_ptr_array_add(lines, g_strdup_printf("  %u running, %u waiting for memory", running->len,
                                               progress->waiting_for_memory));
    else if (running->len > SHOWN_FILES)
        g_ptr_array_add(lines, g_strdup_printf("  %u running", running->len));
    ck_live_show(lines);
}

static void write_above(int fd, const char *text)
{
    ck_live_erase();
    ck_fd_write(fd, text, strlen(text));
}

static void add_ranking(CkReport *report, const char *title, const GArray *costs)
{
    CkTable *table = ck_report_table(report);
    ck_table_column(table, title, CK_COLUMN_NAME);
    ck_table_column(table, "Time", CK_COLUMN_NUMBER);
    ck_table_column(table, "Memory", CK_COLUMN_NUMBER);
    for (guint i = 0; i < MIN(costs->len, RANKED_JOBS); i++) {
        const CkJobCost *cost = &g_array_index(costs, CkJobCost, i);
        ck_table_text(table, cost->name);
        ck_table_number(table, cost->seconds, ck_format_seconds(cost->seconds));
        ck_table_number(table, (double)cost->bytes, ck_format_bytes(cost->bytes));
    }
}

static bool rank_alike(const GArray *slowest, const GArray *largest)
{
    if (MIN(slowest->len, RANKED_JOBS) != MIN(largest->len, RANKED_JOBS))
        return false;
    for (guint i = 0; i < MIN(slowest->len, RANKED_JOBS); i++)
        if (!g_str_equal(g_array_index(slowest, CkJobCost, i).output,
                         g_array_index(largest, CkJobCost, i).output))
            return false;
    return true;
}

static void print_rankings(const CkNinjaResult *result)
{
    g_autoptr(CkReport) report = ck_report_new(NULL);
    const bool has_largest = result->costs.largest->len > 1;
    const bool alike = has_largest && rank_alike(result->costs.slowest, result->costs.largest);
    add_ranking(report, alike ? "Slowest and largest" : "Slowest", result->costs.slowest);
    if (has_largest && !alike)
        add_ranking(report, "Largest", result->costs.largest);
    const double floor = g_array_index(result->costs.slowest, CkJobCost, 0).seconds;
    if (result->costs.slowest->len > 1 && floor > 60 && floor > result->seconds / 2) {
        g_autofree char *time = ck_format_seconds(floor);
        ck_report_text(report, CK_TONE_FAINT, "No number of CPUs brings this build below %s.",
                       time);
    }
    ck_report_print(report, stderr);
}

static void show_summary(const CkNinjaResult *result)
{
    ck_live_erase();
    if (result && result->jobs_due)
        ck_note("Nothing was built; %u job%s would run", result->jobs_due,
                ck_plural(result->jobs_due));
    if (!result || result->jobs_done == 0)
        return;
    if (result->costs.slowest->len > 0)
        print_rankings(result);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "Built %u job%s", result->jobs_done, ck_plural(result->jobs_done));
    append_figure(line, " in ", ck_format_seconds(result->seconds), "");
    if (result->costs.memory_peak && result->memory_budget) {
        append_figure(line, "; memory peaked at ", ck_format_bytes(result->costs.memory_peak), "");
        append_figure(line, " of ", ck_format_bytes(result->memory_budget), "");
    }
    if (result->costs.restarts)
        g_string_append_printf(line, "; %u restart%s to make room", result->costs.restarts,
                               ck_plural(result->costs.restarts));
    ck_note("%s", line->str);
}

static char *digest(int fd, const CkFailure *failure)
{
    const unsigned width = ck_terminal_width(fd);
    return ck_failure_digest(failure, width ? width : PIPE_COLUMNS, ck_use_colour(fd));
}

static bool is_on_terminal(bool to_stderr)
{
    return ck_is_terminal(STDERR_FILENO) && (to_stderr || ck_is_terminal(STDOUT_FILENO));
}

const CkBuildView *ck_build_view(bool to_stderr)
{
    static const CkBuildView live = {write_above, show_progress, ck_live_erase, show_summary,
                                     digest};
    static const CkBuildView plain = {
        .write = write_above, .finish = show_summary, .digest = digest};
    return is_on_terminal(to_stderr) ? &live : &plain;
}

static void show_remark(const char *line)
{
    if (!line) {
        ck_live_erase();
        return;
    }
    g_autoptr(GPtrArray) lines = ck_strings_new();
    g_ptr_array_add(lines, g_strdup(line));
    ck_live_show(lines);
}

CkRemarkFunc ck_configure_view(bool to_stderr)
{
    return is_on_terminal(to_stderr) ? show_remark : NULL;
}
