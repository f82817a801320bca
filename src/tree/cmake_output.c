#include "tree/cmake_output.h"

#include "base/escapes.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/message.h"
#include "base/output_channel.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"

#include <poll.h>
#include <unistd.h>

enum {
    /* What CMake was doing is often the only clue to an error, as after a failed check. */
    LINES_BEFORE_ERROR = 5
};

typedef struct {
    CkRemarkFunc show_remark;
    GString *log;
    GPtrArray *recent; /* the remarks since the last problem, as far as they are kept */
    CkCmakeLines lines;
    bool has_error;
} Output;

static bool starts_error(const char *line)
{
    return g_str_has_prefix(line, "CMake Error") ||
           g_str_has_prefix(line, "CMake Internal Error") ||
           g_str_has_prefix(line, "CMake Deprecation Error");
}

static bool continues_problem(const char *line, const CkCmakeLines *lines)
{
    if (!lines->in_problem || g_str_has_prefix(line, "-- "))
        return false;
    return lines->in_paragraph || !*line || *line == ' ' || g_str_has_prefix(line, "Call Stack ") ||
           g_str_has_prefix(line, "This warning is for ") ||
           g_str_has_prefix(line, "This error is for ");
}

bool ck_cmake_line_is_problem(const char *line, CkCmakeLines *lines)
{
    lines->in_problem = continues_problem(line, lines) || starts_error(line) ||
                        g_str_has_prefix(line, "CMake Warning") ||
                        g_str_has_prefix(line, "CMake Deprecation Warning");
    lines->in_paragraph = *line != '\0';
    return lines->in_problem;
}

static void print_line(const Output *output, const char *line)
{
    output->show_remark(NULL);
    g_autofree char *printable = ck_printable(line);
    fprintf(stderr, "%s\n", printable);
}

static void print_recent(const Output *output)
{
    for (guint i = 0; i < output->recent->len; i++)
        print_line(output, output->recent->pdata[i]);
}

static void take_line(const char *coloured, void *data)
{
    Output *output = data;
    g_autofree char *line = ck_strip_escapes(g_strdup(coloured));
    g_string_append_c(g_string_append(output->log, line), '\n');
    if (!ck_cmake_line_is_problem(line, &output->lines)) {
        output->show_remark(line);
        if (output->recent->len == LINES_BEFORE_ERROR)
            g_ptr_array_remove_index(output->recent, 0);
        g_ptr_array_add(output->recent, g_steal_pointer(&line));
        return;
    }
    if (starts_error(line) && !output->has_error)
        print_recent(output);
    output->has_error |= starts_error(line);
    g_ptr_array_set_size(output->recent, 0);
    print_line(output, line);
}

/* Returns its path, or NULL after a warning. */
static char *save_log(const CkTree *tree, const GString *log)
{
    g_autofree char *path = g_build_filename(tree->dir, CK_TREE_CONFIGURE_LOG, NULL);
    g_autoptr(GError) problem = NULL;
    if (ck_file_write(path, log->str, (gssize)log->len, &problem))
        return g_steal_pointer(&path);
    ck_warn("%s", problem->message);
    return NULL;
}

bool ck_cmake_run_briefly(const CkTree *tree, CkProc *cmake, CkRemarkFunc show_remark,
                          GError **error)
{
    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(GPtrArray) recent = ck_strings_new();
    Output output = {.show_remark = show_remark, .log = log, .recent = recent};
    const bool configured = ck_proc_run_lines(cmake, take_line, &output, error);
    show_remark(NULL);
    if (!configured && !output.has_error && !ck_signals_caught())
        print_recent(&output);
    g_autofree char *path = save_log(tree, log);
    g_autofree char *shown = path ? ck_path_display(path) : NULL;
    if (shown)
        ck_note("All that CMake printed is in %s", shown);
    return configured;
}

/* CMake writes a line in pieces, which must not mix in the log with those of its other stream. */
static void log_whole_lines(GString *log, GString *pending)
{
    const char *last = memrchr(pending->str, '\n', pending->len);
    const gssize length = last ? last + 1 - pending->str : 0;
    g_string_append_len(log, pending->str, length);
    g_string_erase(pending, 0, length);
}

/* Until CMake has ended, not until the end of its output, which a daemon may hold open. */
static void relay(CkProc *cmake, const CkFd from[2], const int to[2], GString *log)
{
    struct pollfd fds[] = {{.fd = from[0], .events = POLLIN},
                           {.fd = from[1], .events = POLLIN},
                           {.fd = ck_signals_fd(), .events = POLLIN}};
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) err = g_string_new(NULL);
    GString *const pending[] = {out, err};
    while (fds[0].fd >= 0 || fds[1].fd >= 0) {
        const bool ended = ck_proc_reap(cmake);
        if (poll(fds, ended ? 2 : 3, ended ? 0 : -1) == 0)
            break;
        if (!ended)
            ck_proc_signal(cmake, ck_signals_drain());
        for (size_t i = 0; i < 2; i++) {
            const size_t start = pending[i]->len;
            if (fds[i].revents && ck_fd_read_some(fds[i].fd, pending[i]) <= 0)
                fds[i].fd = -1;
            ck_fd_write(to[i], pending[i]->str + start, pending[i]->len - start);
            log_whole_lines(log, pending[i]);
        }
    }
    for (size_t i = 0; i < 2; i++)
        if (pending[i]->len > 0)
            g_string_append_printf(log, "%s\n", pending[i]->str);
}

bool ck_cmake_run_in_full(const CkTree *tree, CkProc *cmake, GError **error)
{
    const int to[] = {cmake->fds[1] >= 0 ? cmake->fds[1] : STDOUT_FILENO, STDERR_FILENO};
    if (ck_is_terminal(to[0]) && ck_is_terminal(to[1]))
        return ck_proc_run(cmake, error);
    g_auto(CkFd) out = -1;
    g_auto(CkFd) err = -1;
    g_auto(CkFd) out_end = -1;
    g_auto(CkFd) err_end = -1;
    /* One pipe keeps the order of what goes to one place. */
    const bool is_merged = to[0] == to[1] || ck_same_file("/dev/stdout", "/dev/stderr");
    if (!ck_output_channel_open(false, &out, &out_end, error) ||
        (!is_merged && !ck_output_channel_open(false, &err, &err_end, error)))
        return false;
    cmake->fds[1] = out_end;
    cmake->fds[2] = err_end >= 0 ? err_end : out_end;
    if (!ck_proc_start(cmake, error))
        return false;
    ck_fd_close(&out_end);
    ck_fd_close(&err_end);
    g_autoptr(GString) log = g_string_new(NULL);
    relay(cmake, (CkFd[]){out, err}, to, log);
    const bool configured = ck_proc_wait(cmake, error);
    g_free(save_log(tree, log));
    return configured;
}
