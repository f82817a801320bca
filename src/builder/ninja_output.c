#include "builder/ninja_output.h"

#include "base/escapes.h"
#include "base/message.h"
#include "base/text.h"
#include "sched/link.h"
#include "tree/launcher.h"

#include <errno.h>
#include <unistd.h>

/* A cancelled job's report: its status line, "FAILED: ...", its command, and the launcher's line.
 */
enum {
    LINES_BEFORE_CANCELLED = 3
};

static bool has_argument(const CkNinjaRequest *request, const char *argument)
{
    return request->arguments && ck_strings_contain(request->arguments, argument);
}

CkNinjaOutput *ck_ninja_output_new(const CkTree *tree, const CkNinjaRequest *request, CkFd log)
{
    CkNinjaOutput *output = g_new(CkNinjaOutput, 1);
    const bool verbose =
        request->verbose || has_argument(request, "-v") || has_argument(request, "--verbose");
    const bool is_live = request->view && request->view->progress;
    *output = (CkNinjaOutput){
        .request = request,
        .shows_commands = verbose,
        .shows_status = !is_live || verbose || has_argument(request, "-n"),
        .cmakes_last_line =
            g_strconcat("-- Build files have been written to: ", ck_tree_cmake_dir(tree), NULL),
        .last_seconds = -1,
        .log = log,
        .unfinished = g_string_new(NULL),
        .held = ck_strings_new(),
        .for_log = g_string_new(NULL),
        .for_view = g_string_new(NULL),
    };
    output->reports = ck_failure_reports_new(tree, request, output->for_view);
    return output;
}

void ck_ninja_output_free(CkNinjaOutput *output)
{
    ck_fd_close(&output->log);
    ck_failure_reports_free(output->reports);
    g_string_free(output->unfinished, TRUE);
    g_string_free(output->for_log, TRUE);
    g_string_free(output->for_view, TRUE);
    g_ptr_array_unref(output->held);
    g_free(output->cmakes_last_line);
    g_free(output->heading);
    g_free(output->overwritten);
    g_free(output->unknown_target);
    g_free(output);
}

typedef struct {
    unsigned done;
    unsigned total;
    double seconds;       /* since that ninja started */
    size_t counts_length; /* of "[DONE/TOTAL] " */
    const char *description;
} Status;

static bool parse_status(const char *line, Status *status)
{
    char *end = NULL;
    if (line[0] != '[' || !g_ascii_isdigit(line[1]))
        return false;
    const guint64 done = g_ascii_strtoull(line + 1, &end, 10);
    if (end[0] != '/' || !g_ascii_isdigit(end[1]))
        return false;
    const guint64 total = g_ascii_strtoull(end + 1, &end, 10);
    if (!g_str_has_prefix(end, "] ") || done > total || total > G_MAXINT / 256)
        return false;
    const char *time = end + 2;
    const size_t whole = strspn(time, G_CSET_DIGITS);
    if (time[whole] != '.' || strspn(time + whole + 1, G_CSET_DIGITS) != 3 ||
        time[whole + 4] != ' ')
        return false;
    *status = (Status){(unsigned)done, (unsigned)total, g_ascii_strtod(time, NULL),
                       (size_t)(time - line), time + whole + 5};
    return true;
}

/* A ninja within a job prints status lines too. They follow the status of that job's end, and so
 * have an earlier time. Only a job in the console pool has its status first: there the counts must
 * tell, which run from the start to another total. */
static bool is_inner_status(CkNinjaOutput *output, const Status *status)
{
    if (status->seconds < output->last_seconds)
        return true;
    if (!output->has_console_job || status->total == output->total)
        return false;
    const bool is_behind = status->done < output->done || status->done == 1;
    if (!is_behind &&
        (status->total != output->inner_total || status->done != output->inner_done + 1))
        return false;
    output->inner_done = status->done;
    output->inner_total = status->total;
    return true;
}

static void restart_counts(CkNinjaOutput *output)
{
    output->last_seconds = -1;
    output->last_done = output->counted = 0;
    output->has_console_job = false;
}

void ck_ninja_output_start(CkNinjaOutput *output)
{
    restart_counts(output);
    output->overwritten_done = 0;
}

static bool count_status(CkNinjaOutput *output, const Status *status)
{
    if (is_inner_status(output, status))
        return false;
    output->has_console_job |= status->done <= output->last_done;
    output->last_done = output->done = status->done;
    output->total = status->total;
    output->last_seconds = status->seconds;
    /* These two are announced when they start, and are no part of the work. */
    output->in_cmake = g_str_has_prefix(status->description, "Re-running CMake");
    if (output->in_cmake || g_str_has_prefix(status->description, "Re-checking globbed dir"))
        restart_counts(output);
    else
        output->finished += output->counted++ < status->total;
    return true;
}

static bool take_unknown_target(CkNinjaOutput *output, const char *line)
{
    static const char start[] = "ninja: error: unknown target '";
    if (output->finished || !g_str_has_prefix(line, start))
        return false;
    const char *name = line + strlen(start);
    const char *end = strstr(name, "', did you mean '");
    if (!end)
        end = strrchr(name, '\'');
    g_free(output->unknown_target);
    output->unknown_target = end ? g_strndup(name, (size_t)(end - name)) : g_strdup(name);
    return true;
}

static bool is_left_out(CkNinjaOutput *output, const char *plain)
{
    if (g_str_equal(plain, "ninja: no work to do."))
        return output->request->quiet_when_idle;
    if (output->in_cmake && !output->shows_status && !g_str_has_prefix(plain, "ninja: "))
        return !ck_cmake_line_is_problem(plain, &output->cmake_lines);
    return take_unknown_target(output, plain) ||
           (!output->shows_status && g_str_has_prefix(plain, "ninja: Entering directory")) ||
           (output->request->quiet_when_idle && output->total == 0 &&
            g_str_has_prefix(plain, "ninja: Entering directory"));
}

static void append_line(GString *text, const char *line)
{
    g_string_append_c(g_string_append(text, line), '\n');
}

/* Less the time. A custom command with no COMMENT has its command for a description. */
static char *reword_status(const CkNinjaOutput *output, const char *line, const Status *status)
{
    const bool shows_launcher = !output->shows_commands && strstr(line, "/" CK_LAUNCHER_SCRIPT);
    g_autofree char *stripped = shows_launcher ? ck_launcher_strip(status->description) : NULL;
    return g_strdup_printf("%.*s%s", (int)status->counts_length, line,
                           stripped ? stripped : status->description);
}

static void pass_on(CkNinjaOutput *output, const char *line)
{
    Status status;
    g_autofree char *reworded =
        parse_status(line, &status) ? reword_status(output, line, &status) : NULL;
    if (reworded)
        line = reworded;
    g_autofree char *plain = ck_strip_escapes(g_strdup(line));
    append_line(output->for_log, plain);
    const bool has_failed = output->after_status && g_str_has_prefix(plain, "FAILED: ");
    output->failed += has_failed;
    output->surely_failed += has_failed && !output->has_console_job;
    output->after_status = reworded && count_status(output, &status);
    /* Ninja's clock starts again, and FetchContent may have shown the time of another. */
    if (g_str_equal(plain, output->cmakes_last_line))
        restart_counts(output);
    const bool is_ninjas = g_str_has_prefix(plain, "ninja: ");
    if (output->after_status || is_ninjas)
        ck_failure_reports_end(output->reports);
    const char *shown = output->strips_colour ? plain : line;
    g_autofree char *heading = g_steal_pointer(&output->heading);
    if (has_failed) {
        ck_failure_reports_begin(output->reports, heading, shown, plain);
    } else if (output->after_status && !output->shows_status) {
        output->heading = g_strdup(line);
    } else if (!ck_failure_reports_take(output->reports, shown, plain) &&
               !is_left_out(output, plain)) {
        if (heading && !is_ninjas)
            append_line(output->for_view, heading);
        append_line(output->for_view, shown);
    }
}

static void release_held(CkNinjaOutput *output)
{
    for (guint i = 0; i < output->held->len; i++)
        pass_on(output, output->held->pdata[i]);
    g_ptr_array_set_size(output->held, 0);
}

static void take_line(CkNinjaOutput *output, const char *line)
{
    if (output->held->len == LINES_BEFORE_CANCELLED && g_str_equal(line, CK_LINK_CANCELLED_LINE)) {
        g_ptr_array_set_size(output->held, 0);
        return;
    }
    Status ignored;
    const bool starts_report = output->expects_cancelled && parse_status(line, &ignored);
    if (starts_report || output->held->len == LINES_BEFORE_CANCELLED)
        release_held(output);
    if (starts_report || output->held->len > 0)
        g_ptr_array_add(output->held, g_strdup(line));
    else
        pass_on(output, line);
}

static void flush(CkNinjaOutput *output)
{
    const CkNinjaRequest *request = output->request;
    const int fd = request->to_stderr ? STDERR_FILENO : STDOUT_FILENO;
    if (output->log >= 0 && !ck_fd_write(output->log, output->for_log->str, output->for_log->len)) {
        ck_warn("cannot write the build log: %s", g_strerror(errno));
        ck_fd_close(&output->log);
    }
    if (output->for_view->len && request->view)
        request->view->write(fd, output->for_view->str);
    else
        ck_fd_write(fd, output->for_view->str, output->for_view->len);
    g_string_truncate(output->for_log, 0);
    g_string_truncate(output->for_view, 0);
}

/* On a terminal ninja writes "\r", a status and "erase to the right" as each job starts and as it
 * ends. This gives the lines that a pipe would have got: one for each end. */
static void take_overwriting_status(CkNinjaOutput *output)
{
    static const char erase[] = "\033[K";
    const GString *text = output->unfinished;
    Status status;
    if (text->str[0] != '\r' || text->len < sizeof erase ||
        !g_str_equal(text->str + text->len - strlen(erase), erase) ||
        !parse_status(text->str + 1, &status))
        return;
    g_free(output->overwritten);
    output->overwritten = g_strndup(text->str + 1, text->len - 1 - strlen(erase));
    output->overwritten_is_taken = status.done > output->overwritten_done;
    output->done = output->overwritten_done = status.done;
    output->total = status.total;
    g_string_truncate(output->unfinished, 0);
    if (output->overwritten_is_taken)
        take_line(output, output->overwritten);
}

static void end_line(CkNinjaOutput *output)
{
    g_autofree char *status = g_steal_pointer(&output->overwritten);
    if (!status || output->unfinished->len)
        take_line(output, output->unfinished->str);
    else if (!output->overwritten_is_taken)
        take_line(output, status);
    g_string_truncate(output->unfinished, 0);
}

void ck_ninja_output_feed(CkNinjaOutput *output, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '\n')
            end_line(output);
        else if (bytes[i] != '\0')
            g_string_append_c(output->unfinished, bytes[i]);
        if (bytes[i] == 'K')
            take_overwriting_status(output);
        if (output->unfinished->len >= CK_NINJA_MAX_LINE)
            end_line(output);
    }
    flush(output);
}

void ck_ninja_output_rest(CkNinjaOutput *output)
{
    ck_failure_reports_show(output->reports);
    flush(output);
}

void ck_ninja_output_finish(CkNinjaOutput *output)
{
    if (output->unfinished->len)
        ck_ninja_output_feed(output, "\n", 1);
    release_held(output);
    ck_failure_reports_end(output->reports);
    flush(output);
}
