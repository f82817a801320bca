#include "sched/launcher.h"

#include "base/escapes.h"
#include "base/output_channel.h"
#include "base/signals.h"
#include "base/text.h"
#include "sched/ccache.h"
#include "sched/link.h"
#include "sched/passes/compile.h"
#include "tree/launcher.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    GRACE_MS = 300,
    LINGER_MS = 2000,
    COMPILER_OOM_SCORE = 500,
};

/* FILE:LINE: ... error: or, from nvcc, FILE(LINE): error. */
static bool is_source_error(const char *line)
{
    const char *label = strstr(line, ": error");
    if (!label)
        label = strstr(line, ": fatal error");
    if (!label)
        return false;
    const char *digits = label > line && label[-1] == ')' ? label - 1 : label;
    const char *before = digits;
    while (before > line && g_ascii_isdigit(before[-1]))
        before--;
    return before < digits && before > line && strchr(":(", before[-1]);
}

static bool reports_lack_of_memory(const char *line)
{
    static const char *const signs[] = {
        "unable to execute command: Killed", /* clang */
        "LLVM ERROR: out of memory",
        "Killed signal terminated program", /* gcc */
        "internal compiler error: Killed",
        "out of memory allocating",
        "virtual memory exhausted",
        "died due to signal 9", /* nvcc */
        "killed by signal 9",   /* sccache */
    };
    for (size_t i = 0; *line != ' ' && i < G_N_ELEMENTS(signs); i++)
        if (strstr(line, signs[i]))
            return true;
    return false;
}

/* gcc translates its reports. In every language they start with the driver's name, and then name
 * the program that died, or for the linker the signal's number. */
static bool is_translated_kill(const char *line)
{
    static const char report[] = "^collect2: .* 9 |^(?!cc1|lto1)[^ :]+: "
                                 ".*(?<![\\w/.-])(cc1|cc1plus|lto1|as)(?![\\w/.+])";
    /* A translation may be partial, so "fatal error" alone proves nothing. */
    static const char other_cause[] = ": (error|warning|note): |error: .* as |execvp?|posix_spawn|"
                                      "(Terminated|Interrupt|Quit|Hangup) signal";
    return ck_regex_matches(report, line) && !ck_regex_matches(other_cause, line);
}

bool ck_sched_ran_out_of_memory(int status, const char *diagnostics)
{
    if (status == 0)
        return false;
    bool likely = status == CK_STATUS_SIGNAL_BASE + SIGKILL;
    g_autofree char *text = ck_strip_escapes(g_strdup(diagnostics));
    const char *last_lines[2] = {"", ""};
    for (char *rest = text; rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        last_lines[0] = last_lines[1];
        last_lines[1] = line;
        if (is_source_error(line))
            return false;
        likely = likely || reports_lack_of_memory(line);
    }
    /* A crash of gcc has status 4. Only "compilation terminated." follows the report of a kill. */
    if (likely || status != 1)
        return likely;
    return is_translated_kill(last_lines[0]) || is_translated_kill(last_lines[1]);
}

/* Returns the score that this process had. Children inherit it. */
static int set_oom_score(int score, bool only_raise)
{
    g_auto(CkFd) file = open("/proc/self/oom_score_adj", O_RDWR | O_CLOEXEC);
    char text[16] = "";
    const int before = read(file, text, sizeof text - 1) > 0 ? (int)strtol(text, NULL, 10) : 0;
    if (!only_raise || score > before)
        dprintf(file, "%d", score);
    return before;
}

/* Returns where its diagnostics are read, or -1. */
static CkFd start_compiler(CkProc *compiler, GError **error)
{
    g_auto(CkFd) reading = -1;
    g_auto(CkFd) writing = -1;
    /* Every compiler and cache colours its diagnostics for a terminal, so no flag need be added. */
    if (!ck_output_channel_open(ck_getenv(CK_LAUNCH_COLOUR_VARIABLE), &reading, &writing, error))
        return -1;
    compiler->fds[STDERR_FILENO] = writing;
    /* Should the kernel have to kill something, a compiler is the one thing that is run again.
     * Killing sccache's client would free nothing. */
    const bool is_client = g_str_has_suffix(ck_passes_wrapped_program(compiler), "sccache");
    const int own_score = set_oom_score(is_client ? INT_MIN : COMPILER_OOM_SCORE, true);
    const bool started = ck_proc_start(compiler, error);
    set_oom_score(own_score, false);
    return started ? ck_fd_steal(&reading) : -1;
}

static void read_remainder(int source, GString *diagnostics, int patience_ms)
{
    struct pollfd fd = {.fd = source, .events = POLLIN};
    while (poll(&fd, 1, patience_ms) > 0 && ck_fd_read_some(source, diagnostics) > 0)
        ;
}

/* False when we were signalled, or the scheduler went away, before the compiler ended. */
static bool watch_compiler(CkProc *compiler, int source, int link, GString *diagnostics)
{
    struct pollfd fds[] = {{.fd = source, .events = POLLIN},
                           {.fd = link, .events = POLLIN},
                           {.fd = ck_signals_fd(), .events = POLLIN}};
    while (!ck_proc_reap(compiler)) {
        if (ck_signals_caught() || fds[1].revents)
            return false;
        if (poll(fds, G_N_ELEMENTS(fds), -1) > 0 && fds[0].revents &&
            ck_fd_read_some(source, diagnostics) <= 0)
            fds[0].fd = -1;
        ck_signals_drain();
    }
    return true;
}

/* SIGTERM first, which lets a driver remove its temporary files. */
static void terminate_compiler(CkProc *compiler)
{
    ck_proc_signal(compiler, SIGTERM);
    ck_proc_signal(compiler, SIGCONT);
    ck_proc_kill_after(compiler, GRACE_MS);
}

static bool fail_without_scheduler(GError **error)
{
    return ck_fail(error, CK_ERROR_FAILED, "the ck that ran this build has exited");
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

/* Only a command that makes one file from nothing can safely run again. A scan for C++ modules
 * names the object, but does not write it. */
static const char *restartable_output(const char *const *arguments)
{
    const bool scans = g_strv_contains(arguments, "-format=p1689");
    return scans ? NULL : ck_sched_argument_after(arguments, "-o");
}

/* Adds what it used to `report`. */
static bool run_compiler(CkProc *compiler, int link, const char *output, GString *diagnostics,
                         CkLinkMessage *report, GError **error)
{
    g_string_truncate(diagnostics, 0);
    g_auto(CkFd) source = start_compiler(compiler, error);
    if (source < 0)
        return false;
    const pid_t group = compiler->pid;
    ck_link_send(link, &(CkLinkMessage){.kind = CK_LINK_STARTED, .pid = group});
    const bool ended = watch_compiler(compiler, source, link, diagnostics);
    if (!ended)
        terminate_compiler(compiler);
    const bool cut_short = !ended || compiler->status > CK_STATUS_SIGNAL_BASE;
    if (cut_short)
        kill(-group, SIGKILL);
    /* The end of the file tells that the driver's children have given their memory back. */
    read_remainder(source, diagnostics, cut_short ? LINGER_MS : 0);
    if (cut_short)
        ck_sched_remove_output(output);
    if (cut_short || compiler->status != 0)
        ck_passes_remove_leftovers(compiler);
    if (!ended && !ck_signals_check(error))
        return false;
    if (!ended)
        return fail_without_scheduler(error);
    const struct rusage *usage = &compiler->usage;
    report->status = compiler->status;
    report->peak = MAX(report->peak, (uint64_t)usage->ru_maxrss * 1024);
    report->cpu_seconds += seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime);
    report->out_of_memory = ck_sched_ran_out_of_memory(compiler->status, diagnostics->str);
    return true;
}

static bool run_once(CkProc *compiler, int link, const char *const *arguments, GString *diagnostics,
                     GError **error)
{
    const char *output = restartable_output(arguments);
    CkLinkMessage report = {.kind = CK_LINK_ENDED};
    if (!run_compiler(compiler, link, output, diagnostics, &report, error))
        return false;
    /* If that object was right, the cache has it for this run too. */
    if (report.status == 0 && ck_ccache_may_have_missed_edit(arguments)) {
        ck_ccache_avoid_direct_mode(compiler);
        if (!run_compiler(compiler, link, output, diagnostics, &report, error))
            return false;
    }
    return ck_link_send(link, &report) || fail_without_scheduler(error);
}

static bool exec_command(const char *const *arguments, GError **error)
{
    if (!arguments[0])
        return true;
    execvp(arguments[0], (char *const *)arguments);
    return ck_fail_errno(error, "cannot run %s", arguments[0]);
}

static bool say_hello(int link, const char *const *arguments, const char *output)
{
    CkLinkMessage hello = {.kind = CK_LINK_HELLO, .pid = getpid()};
    if (!output)
        return ck_link_send(link, &hello);
    const char *source = ck_sched_argument_after(arguments, "-c");
    hello.chained = strstr(arguments[0], "cache") || (source && arguments[1][0] != '-');
    for (size_t i = 0; arguments[i] && arguments[i][0] != '-'; i++)
        hello.has_sccache |= strstr(arguments[i], "sccache") != NULL;
    g_strlcpy(hello.output, output, sizeof hello.output);
    g_strlcpy(hello.source, source && *source != '-' ? source : output, sizeof hello.source);
    return ck_link_send(link, &hello);
}

/* Ninja tells an interrupt from a failure by how its child died. */
static bool die_if_signalled(void)
{
    if (ck_signals_caught())
        raise(ck_signals_caught());
    return false;
}

static bool run_as_ordered(int link, const char *const *arguments, const char *output,
                           GError **error)
{
    g_autoptr(CkProc) compiler = output ? ck_passes_wrap(arguments) : ck_proc_new("", NULL);
    compiler->own_group = true;
    g_autoptr(GString) diagnostics = g_string_new(NULL);

    for (CkLinkMessage order; ck_link_receive(link, &order);) {
        if (order.kind == CK_LINK_RUN_UNWATCHED)
            return exec_command(arguments, error);
        if (order.kind == CK_LINK_CANCEL)
            g_string_assign(diagnostics, CK_LINK_CANCELLED_LINE "\n");
        if (order.kind != CK_LINK_RUN) {
            ck_fd_write(STDERR_FILENO, diagnostics->str, diagnostics->len);
            return ck_pass_status(order.kind == CK_LINK_CANCEL ? order.status : compiler->status,
                                  error);
        }
        if (!run_once(compiler, link, arguments, diagnostics, error))
            return die_if_signalled();
    }
    return fail_without_scheduler(error);
}

bool ck_sched_run_launcher(const char *const *arguments, GError **error)
{
    if (ck_passes_are_ours() && arguments[0])
        return ck_passes_compile(arguments, error) || die_if_signalled();
    const char *name = ck_getenv(CK_LAUNCH_SOCKET_VARIABLE);
    const char *output = restartable_output(arguments);
    g_auto(CkFd) link = name ? ck_link_connect(name) : -1;
    g_unsetenv(CK_LAUNCH_PROGRAM_VARIABLE);
    if (link < 0 || !say_hello(link, arguments, output))
        return exec_command(arguments, error);
    prctl(PR_SET_NAME, CK_LINK_LAUNCHER_NAME);
    return run_as_ordered(link, arguments, output, error);
}
