#include "bench/runner.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/prefix.h"
#include "base/signals.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    POLL_MS = 100,
    /* For a launcher to give its allocation back. */
    END_GRACE_MS = 10000,
};

struct CkRunner {
    CkProc *proc;
    CkFd requests; /* a socket, since a write to a pipe with no reader would end ck */
    CkFd answers;
    GString *unread;
    char *host;
};

void ck_run_clear(CkRun *run)
{
    if (run->output)
        g_string_free(run->output, TRUE);
}

CkProc *ck_runner_command(const GPtrArray *launcher)
{
    g_autofree char *self = ck_self_path();
    CkProc *proc = ck_proc_new(self, CK_RUNNER_COMMAND, NULL);
    ck_proc_put_in_front(proc, launcher);
    return proc;
}

static bool take_line(CkRunner *runner, const char *line, CkRun *run, bool *ended, GError **error)
{
    const char *mark = strstr(line, CK_RUNNER_MARK);
    const char *word = mark ? mark + strlen(CK_RUNNER_MARK) : "";
    char *rest = NULL;
    switch (*word) {
    case CK_RUNNER_READY:
        if (runner->host)
            return ck_fail(
                error, CK_ERROR_FAILED,
                "the launcher started more than one task\nAsk it for one, as with -n 1.");
        runner->host = g_strchomp(g_strdup(word + 1));
        return true;
    case CK_RUNNER_OUTPUT:
        g_string_append_c(g_string_append(run->output, word + 1), '\n');
        return true;
    case CK_RUNNER_ENDED:
        run->status = (int)g_ascii_strtoll(word + 1, &rest, 10);
        run->nanoseconds = 1000 * g_ascii_strtod(rest, NULL);
        *ended = true;
        return true;
    case CK_RUNNER_FAILED:
        return ck_fail(error, CK_ERROR_FAILED, "%s", word + 1);
    default:
        return true;
    }
}

static bool fail_as_gone(CkRunner *runner, GError **error)
{
    ck_fd_close(&runner->requests);
    ck_proc_kill_after(runner->proc, END_GRACE_MS);
    if (!ck_signals_check(error))
        return false;
    const CkProc *proc = runner->proc;
    ck_error_set_status(error, MAX(proc->status, CK_STATUS_FAILED),
                        "%s exited early, with status %d", (const char *)proc->argv->pdata[0],
                        proc->status);
    if (proc->argv->len > 2)
        ck_error_hint(error, "A launcher must be able to start %s, and must pass its stdin on.",
                      (const char *)proc->argv->pdata[proc->argv->len - 2]);
    return false;
}

bool ck_runner_poll(CkRunner *runner, CkRun *run, bool *ended, GError **error)
{
    if (!run->output)
        run->output = g_string_new(NULL);
    struct pollfd wait = {.fd = runner->answers, .events = POLLIN};
    const int ready = poll(&wait, 1, POLL_MS);
    if (!ck_signals_check(error))
        return false;
    if (ready <= 0)
        return !ck_proc_reap(runner->proc) || poll(&wait, 1, 0) != 0 || fail_as_gone(runner, error);
    GString *unread = runner->unread;
    gsize searched = unread->len;
    if (ck_fd_read_some(runner->answers, unread) <= 0)
        return fail_as_gone(runner, error);
    gsize start = 0;
    for (char *end; (end = memchr(unread->str + searched, '\n', unread->len - searched));) {
        *end = '\0';
        if (!take_line(runner, unread->str + start, run, ended, error))
            return false;
        start = searched = (gsize)(end + 1 - unread->str);
    }
    g_string_erase(unread, 0, (gssize)start);
    return true;
}

static bool spawn(CkRunner *runner, GError **error)
{
    int requests[2] = {-1, -1};
    int answers[2] = {-1, -1};
    const bool opened = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, requests) == 0 &&
                        pipe2(answers, O_CLOEXEC) == 0;
    g_auto(CkFd) its_stdin = requests[0];
    g_auto(CkFd) its_stdout = answers[1];
    runner->requests = requests[1];
    runner->answers = answers[0];
    runner->proc->fds[STDIN_FILENO] = its_stdin;
    runner->proc->fds[STDOUT_FILENO] = its_stdout;
    return opened ? ck_proc_start(runner->proc, error) : ck_fail_errno(error, "cannot make a pipe");
}

CkRunner *ck_runner_start(const GPtrArray *launcher, GError **error)
{
    g_autoptr(CkRunner) runner = g_new(CkRunner, 1);
    *runner = (CkRunner){ck_runner_command(launcher), -1, -1, g_string_new(NULL), NULL};
    if (!spawn(runner, error))
        return NULL;
    g_auto(CkRun) none = {0};
    for (bool ended = false; !runner->host;)
        if (!ck_runner_poll(runner, &none, &ended, error))
            return NULL;
    return g_steal_pointer(&runner);
}

/* It may be in the middle of an answer, which someone has to read. */
static void wait_for_end(CkRunner *runner)
{
    runner->proc->deadline = g_get_monotonic_time() + END_GRACE_MS * G_TIME_SPAN_MILLISECOND;
    while (!ck_proc_reap(runner->proc)) {
        struct pollfd wait = {.fd = runner->answers, .events = POLLIN};
        if (poll(&wait, 1, POLL_MS) > 0 &&
            ck_fd_read_some(runner->answers, g_string_truncate(runner->unread, 0)) <= 0)
            ck_proc_kill_after(runner->proc, END_GRACE_MS);
    }
}

void ck_runner_free(CkRunner *runner)
{
    ck_fd_close(&runner->requests);
    /* Until it is ready, the launcher may be waiting in a queue, and reads nothing. */
    if (runner->host)
        wait_for_end(runner);
    ck_proc_free(runner->proc);
    ck_fd_close(&runner->answers);
    g_string_free(runner->unread, TRUE);
    g_free(runner->host);
    g_free(runner);
}

const char *ck_runner_host(const CkRunner *runner)
{
    return runner->host;
}

static void add_fields(GString *request, const GPtrArray *fields)
{
    for (guint i = 0; i < fields->len; i++)
        g_string_append_uri_escaped(g_string_append_c(request, ' '), fields->pdata[i], "/=", FALSE);
}

bool ck_runner_ask(CkRunner *runner, const CkProc *command, GError **error)
{
    g_autofree char *dir = command->dir ? g_strdup(command->dir) : g_get_current_dir();
    g_autoptr(GString) request = g_string_append_uri_escaped(g_string_new(NULL), dir, "/", FALSE);
    g_string_append_printf(request, " %u", command->env->len);
    add_fields(request, command->env);
    add_fields(request, command->argv);
    g_string_append_c(request, '\n');
    for (gsize done = 0; done < request->len && ck_signals_check(error);) {
        const ssize_t sent =
            send(runner->requests, request->str + done, request->len - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return fail_as_gone(runner, error);
        done += (gsize)MAX(sent, 0);
        if (done == request->len)
            return true;
    }
    return false;
}
