/* Running a child for its output. */
#include "base/fd.h"
#include "base/proc_child.h"
#include "base/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

typedef struct {
    GString *text;      /* all output, or with `on_line` the unfinished line */
    CkLineFunc on_line; /* may be NULL */
    void *data;
} Collector;

static void hand_over_lines(const Collector *out, size_t old_length)
{
    char *line = out->text->str;
    const char *limit = line + out->text->len;
    for (char *end = line + old_length; (end = memchr(end, '\n', (size_t)(limit - end)));) {
        *end++ = '\0';
        out->on_line(line, out->data);
        line = end;
    }
    g_string_erase(out->text, 0, line - out->text->str);
}

/* Reads until the child has ended, not until end of file: a daemon that it started, such as
 * sccache's server, may keep the pipes open for hours. False when it stayed silent too long. */
static bool drain(CkProc *proc, int out_fd, int err_fd, const Collector *out, GString *err)
{
    struct pollfd fds[] = {{.fd = out_fd, .events = POLLIN},
                           {.fd = err_fd, .events = POLLIN},
                           {.fd = ck_signals_fd(), .events = POLLIN}};
    while (fds[0].fd >= 0 || fds[1].fd >= 0) {
        const bool ended = ck_proc_reap(proc);
        const int patience_ms = proc->most_silence_ms ? proc->most_silence_ms : -1;
        const int ready = poll(fds, ended ? 2 : 3, ended ? 0 : patience_ms);
        if (ready == 0 && !ended)
            return false;
        if (ready == 0)
            break;
        if (!ended && (ready < 0 || fds[2].revents))
            ck_proc_forward_signal(proc);
        if (ready < 0)
            continue;
        const size_t old_length = out->text->len;
        if (fds[0].revents && ck_fd_read_some(out_fd, out->text) <= 0)
            fds[0].fd = -1;
        if (fds[1].revents && ck_fd_read_some(err_fd, err) <= 0)
            fds[1].fd = -1;
        if (out->on_line)
            hand_over_lines(out, old_length);
    }
    if (out->on_line && out->text->len)
        out->on_line(out->text->str, out->data);
    return true;
}

/* It is not waited for: a process that hangs in a driver outlives SIGKILL. */
static bool abandon(CkProc *proc, GError **error)
{
    ck_proc_signal(proc, SIGKILL);
    proc->pid = 0;
    proc->timed_out = true;
    ck_signals_release();
    return ck_fail(error, CK_ERROR_FAILED, "%s gave no answer in %g s",
                   (const char *)proc->argv->pdata[0], proc->most_silence_ms / 1000.0);
}

static bool collect(CkProc *proc, bool merge, const Collector *out, GError **error)
{
    int out_pipe[2] = {-1, -1};
    int err_pipe[2] = {-1, -1};
    const bool piped = pipe2(out_pipe, O_CLOEXEC) == 0 && (merge || !pipe2(err_pipe, O_CLOEXEC));
    if (!merge && proc->fds[0] == CK_PROC_INHERIT)
        proc->fds[0] = CK_PROC_DEV_NULL;
    proc->fds[1] = out_pipe[1];
    proc->fds[2] = merge ? out_pipe[1] : err_pipe[1];
    const bool started =
        piped ? ck_proc_start(proc, error) : ck_proc_fail_to_start(proc, errno, error);
    proc->fds[1] = proc->fds[2] = CK_PROC_INHERIT;
    ck_fd_close(&out_pipe[1]);
    ck_fd_close(&err_pipe[1]);
    g_auto(CkFd) out_fd = out_pipe[0];
    g_auto(CkFd) err_fd = err_pipe[0];
    if (!started)
        return false;

    g_autoptr(GString) err = g_string_new(NULL);
    if (!drain(proc, out_fd, err_fd, out, err))
        return abandon(proc, error);
    if (ck_proc_wait(proc, error))
        return true;
    const size_t quoted = 4096;
    char *said = g_strstrip(err->str + (err->len > quoted ? err->len - quoted : 0));
    if (*said && !ck_signals_caught())
        ck_error_hint(error, "%s", said);
    return false;
}

bool ck_proc_run_lines(CkProc *proc, CkLineFunc on_line, void *data, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    return ck_proc_print_instead(proc) ||
           collect(proc, true, &(Collector){text, on_line, data}, error);
}

bool ck_proc_capture_lines(CkProc *proc, CkLineFunc on_line, void *data, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    return collect(proc, false, &(Collector){text, on_line, data}, error);
}

char *ck_proc_capture(CkProc *proc, GError **error)
{
    GString *text = g_string_new(NULL);
    const bool succeeded = collect(proc, false, &(Collector){.text = text}, error);
    return g_string_free(text, !succeeded);
}

bool ck_proc_run_quietly(CkProc *proc, GError **error)
{
    if (ck_proc_print_instead(proc))
        return true;
    g_autofree char *output = ck_proc_capture(proc, error);
    return output != NULL;
}
