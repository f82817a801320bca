#include "base/descendants.h"
#include "base/fd.h"
#include "base/signals.h"
#include "base/text.h"
#include "bench/read.h"
#include "bench/runner.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

static void say(CkRunnerWord word, const char *text)
{
    printf(CK_RUNNER_MARK "%c%s\n", word, text);
}

static void say_output(GString *output)
{
    for (gsize i = 0; i < output->len; i++)
        if (output->str[i] == '\0')
            output->str[i] = ' ';
    char *rest = output->str;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line)
            say(CK_RUNNER_OUTPUT, line);
}

static CkProc *parse_request(const char *line)
{
    g_auto(GStrv) fields = g_strsplit(line, " ", -1);
    for (char **field = fields; *field; field++) {
        g_autofree char *encoded = *field;
        char *plain = g_uri_unescape_string(encoded, NULL);
        *field = plain ? plain : g_strdup("");
    }
    const guint count = g_strv_length(fields);
    guint64 changes = 0;
    if (count < 3 || !g_ascii_string_to_unsigned(fields[1], 10, 0, count - 3, &changes, NULL))
        return NULL;
    CkProc *proc = ck_proc_new(fields[2 + changes], NULL);
    ck_proc_set_dir(proc, fields[0]);
    for (guint i = 2; i < count; i++)
        if (i != 2 + changes)
            g_ptr_array_add(i < 2 + changes ? proc->env : proc->argv, g_strdup(fields[i]));
    return proc;
}

/* `fds` are its stdout and stderr. Reads until it has ended, and sets the time of that. Nothing
 * comes on our stdin during a run, except its end when ck has gone. */
static bool follow(CkProc *proc, const CkFd fds[2], GString *const outputs[2], gint64 *end,
                   GError **error)
{
    struct pollfd waits[] = {{.fd = fds[0], .events = POLLIN},
                             {.fd = fds[1], .events = POLLIN},
                             {.fd = STDIN_FILENO, .events = POLLIN},
                             {.fd = ck_signals_fd(), .events = POLLIN}};
    for (*end = 0;;) {
        if (!*end && ck_proc_reap(proc)) {
            *end = g_get_monotonic_time();
            ck_descendants_end();
        }
        const int ready = *end ? poll(waits, 2, 0) : poll(waits, G_N_ELEMENTS(waits), -1);
        if (ready == 0)
            return true;
        if (!*end)
            ck_signals_drain();
        if (ck_signals_caught() || (ready > 0 && waits[2].revents))
            return ck_fail(error, CK_ERROR_FAILED, "it was interrupted");
        for (int i = 0; i < 2 && ready > 0; i++)
            if (waits[i].revents && ck_fd_read_some(fds[i], outputs[i]) <= 0)
                waits[i].fd = -1;
        if (outputs[0]->len + outputs[1]->len > CK_BENCH_MAX_OUTPUT_BYTES)
            return ck_fail(error, CK_ERROR_LIMIT, "it printed more than %d MiB",
                           CK_BENCH_MAX_OUTPUT_BYTES >> 20);
    }
}

/* Its output is passed on only afterwards, so that nothing else works while it runs. */
static bool run(CkProc *proc, GError **error)
{
    int out[2] = {-1, -1};
    int err[2] = {-1, -1};
    const bool piped = pipe2(out, O_CLOEXEC) == 0 && pipe2(err, O_CLOEXEC) == 0;
    g_auto(CkFd) out_fd = out[0];
    g_auto(CkFd) err_fd = err[0];
    proc->fds[STDIN_FILENO] = CK_PROC_DEV_NULL;
    proc->fds[STDOUT_FILENO] = out[1];
    proc->fds[STDERR_FILENO] = err[1];
    const gint64 start = g_get_monotonic_time();
    const bool started =
        piped ? ck_proc_start(proc, error) : ck_fail_errno(error, "cannot make a pipe");
    ck_fd_close(&out[1]);
    ck_fd_close(&err[1]);
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GString) errors = g_string_new(NULL);
    gint64 end = 0;
    if (!started ||
        !follow(proc, (CkFd[]){out_fd, err_fd}, (GString *[]){output, errors}, &end, error))
        return false;
    say_output(output);
    say_output(errors);
    g_autofree char *result = g_strdup_printf("%d %" G_GINT64_FORMAT, proc->status, end - start);
    say(CK_RUNNER_ENDED, result);
    return true;
}

static void serve(const char *request)
{
    g_autoptr(CkProc) proc = parse_request(request);
    g_autoptr(GError) failure = NULL;
    ck_signals_hold();
    if (!proc) {
        say(CK_RUNNER_FAILED, "the request was damaged on its way");
    } else if (!run(proc, &failure)) {
        ck_descendants_end();
        g_autofree char *reason = ck_printable(failure->message);
        if (!ck_signals_caught())
            say(CK_RUNNER_FAILED, reason);
        ck_proc_reap(proc);
    }
    ck_signals_release();
}

bool ck_runner_serve(GError **error)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    say(CK_RUNNER_READY, g_get_host_name());
    g_autofree char *line = NULL;
    size_t size = 0;
    while (fflush(stdout) == 0 && !ck_signals_caught() && getline(&line, &size, stdin) > 0) {
        line[strcspn(line, "\r\n")] = '\0';
        serve(line);
    }
    return !ck_signals_caught() ||
           ck_pass_status(CK_STATUS_SIGNAL_BASE + ck_signals_caught(), error);
}
