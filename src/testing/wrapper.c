#include "testing/wrapper.h"

#include "base/descendants.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/foreground.h"
#include "base/message.h"
#include "base/prefix.h"
#include "base/signals.h"
#include "base/text.h"
#include "testing/ctest.h"
#include "testing/wrapper_files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

typedef struct {
    CkProc *test;
    CkFilterWatch *watch;
    CkFd output; /* what the test prints; -1 after its end */
    int shown;   /* where that goes besides ctest, or -1 */
    CkFd signals;
    bool was_signalled;
    int wait_status;
} Wrapper;

GPtrArray *ck_test_arguments(const GPtrArray *command, const GPtrArray *arguments)
{
    GPtrArray *own = g_ptr_array_new();
    for (guint i = 0; i < arguments->len; i++)
        if (!g_str_has_prefix(arguments->pdata[i], CK_GTEST_FILTER) ||
            !ck_command_gtest_case(command))
            g_ptr_array_add(own, arguments->pdata[i]);
    return own;
}

static CkProc *new_proc(const char *program, const GPtrArray *command)
{
    CkProc *proc = ck_proc_new(program, NULL);
    for (guint i = 1; i < command->len; i++)
        ck_proc_add(proc, command->pdata[i], NULL);
    return proc;
}

static char *find_executable(const CkWrapperRequest *request, const char *scratch,
                             const char *program)
{
    g_autofree char *file = g_build_filename(scratch, CK_CTEST_PATH_FILE, NULL);
    g_autofree char *search_path = ck_file_read(file, CK_MIB, NULL, NULL);
    return ck_test_find_executable(program, NULL, request->build_dir, request->configuration,
                                   search_path);
}

/* Takes the first free slot, and holds it while `*slot` is open. Slots go round the GPUs. */
static bool pin_to_gpu(const CkWrapperRequest *request, const char *scratch, CkProc *test,
                       CkFd *slot, GError **error)
{
    for (guint number = 0;; number++) {
        g_autofree char *path = g_strdup_printf("%s/slot%u", scratch, number);
        g_auto(CkFd) fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) != 0) {
            if (errno == EWOULDBLOCK)
                continue;
            return ck_fail_errno(error, "cannot lock %s", path);
        }
        *slot = ck_fd_steal(&fd);
        const char *mask = request->gpu_masks->pdata[number % request->gpu_masks->len];
        g_auto(GStrv) changes = ck_split_list(mask, "\n");
        for (size_t i = 0; changes[i]; i++)
            g_ptr_array_add(test->env, g_strdup(changes[i]));
        return true;
    }
}

/* A mask that differs from ck's own is the test's, or its preset's. */
static bool gets_one_gpu(const CkWrapperRequest *request, const char *key)
{
    g_autofree char *masks = ck_gpu_masks_text();
    return request->gpu_masks->len > 0 && !ck_strings_contain(request->unpinned, key) &&
           g_str_equal(masks, request->own_masks);
}

/* A terminal like the one at `model`, so that the test keeps its colours and prints at once. */
static bool open_terminal(int model, int ends[2])
{
    struct termios modes;
    struct winsize size;
    if (tcgetattr(model, &modes) != 0 || ioctl(model, TIOCGWINSZ, &size) != 0)
        return false;
    g_auto(CkFd) master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (master < 0 || unlockpt(master) != 0)
        return false;
    ends[1] = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[1] < 0)
        return false;
    modes.c_oflag &= ~(tcflag_t)OPOST;
    tcsetattr(ends[1], TCSANOW, &modes);
    ioctl(ends[1], TIOCSWINSZ, &size);
    ends[0] = ck_fd_steal(&master);
    return true;
}

static bool is_same_file(int a, int b)
{
    struct stat first;
    struct stat second;
    return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool start(Wrapper *wrapper, const CkWrapperRequest *request, GError **error)
{
    const bool acts_as_typed = wrapper->shown >= 0 && request->judged_by_status;
    int ends[2];
    const bool has_terminal = acts_as_typed && open_terminal(wrapper->shown, ends);
    if (!has_terminal && pipe2(ends, O_CLOEXEC) != 0)
        return ck_fail_errno(error, "cannot make a pipe");
    wrapper->output = ends[0];
    g_auto(CkFd) input = ends[1];
    wrapper->test->fds[1] = wrapper->test->fds[2] = input;
    if (acts_as_typed && !is_same_file(wrapper->shown, request->shown_fds[1]))
        wrapper->test->fds[2] = request->shown_fds[1];
    return ck_proc_start(wrapper->test, error);
}

/* Those that ctest may send at a timeout, and those that stop a run. */
static CkFd take_signals(void)
{
    static const int taken[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
        sigaddset(&set, taken[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

/* Also ends the hold that starting the test took, since no ck_proc_reap has. */
static void give_signals_back(void)
{
    sigset_t none;
    sigemptyset(&none);
    ck_signals_release();
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void handle_signal(Wrapper *wrapper)
{
    struct signalfd_siginfo info;
    if (read(wrapper->signals, &info, sizeof info) != sizeof info)
        return;
    if (info.ssi_signo != SIGCHLD) {
        wrapper->was_signalled = true;
        /* One from the terminal has reached the test already. */
        if (info.ssi_code != SI_KERNEL)
            ck_proc_signal(wrapper->test, (int)info.ssi_signo);
    }
    int wait_status = 0;
    for (pid_t ended; (ended = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
        if (ended != wrapper->test->pid)
            continue;
        wrapper->wait_status = wait_status;
        wrapper->test->pid = 0;
    }
    if (wrapper->was_signalled && wrapper->test->pid == 0)
        ck_descendants_end();
}

static void relay_output(Wrapper *wrapper)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (ck_fd_read_some(wrapper->output, bytes) <= 0) {
        ck_fd_close(&wrapper->output);
        return;
    }
    ck_filter_watch_read(wrapper->watch, bytes->str, bytes->len);
    ck_fd_write(STDOUT_FILENO, bytes->str, bytes->len);
    /* A reader that has gone, as `head` does, is for the test to notice. */
    if (wrapper->shown >= 0 && !ck_fd_write(wrapper->shown, bytes->str, bytes->len))
        ck_fd_close(&wrapper->output);
}

/* As for ctest, a test is over when it has ended and nothing holds its output open. */
static void follow(Wrapper *wrapper)
{
    while (wrapper->test->pid != 0 || wrapper->output >= 0) {
        struct pollfd fds[] = {{.fd = wrapper->output, .events = POLLIN},
                               {.fd = wrapper->signals, .events = POLLIN}};
        if (poll(fds, G_N_ELEMENTS(fds), -1) <= 0)
            continue;
        if (fds[0].revents)
            relay_output(wrapper);
        if (fds[1].revents)
            handle_signal(wrapper);
    }
}

/* With no core dump, which would replace the test's. */
static void die_of(int number)
{
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    raise(number);
}

static bool run(Wrapper *wrapper, const CkWrapperRequest *request, const char *scratch,
                const char *key, GError **error)
{
    g_auto(CkFd) slot = -1;
    if (gets_one_gpu(request, key) && !pin_to_gpu(request, scratch, wrapper->test, &slot, error))
        return false;
    for (size_t i = 0; request->shown && i < G_N_ELEMENTS(request->shown_fds); i++)
        fcntl(request->shown_fds[i], F_SETFD, FD_CLOEXEC);
    wrapper->shown = g_strcmp0(request->shown, key) == 0 ? request->shown_fds[0] : -1;
    /* At a timeout ctest kills our descendants, which now include the test's orphans. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    g_auto(CkFd) signals = wrapper->signals = take_signals();
    if (signals < 0)
        return ck_fail_errno(error, "cannot watch for signals");
    if (!start(wrapper, request, error))
        return false;
    follow(wrapper);
    give_signals_back();
    return true;
}

static bool debug(const CkWrapperRequest *request, CkProc *debugger, const char *scratch,
                  const char *key, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(request->shown_fds); i++) {
        fcntl(request->shown_fds[i], F_SETFD, FD_CLOEXEC);
        debugger->fds[i + 1] = request->shown_fds[i];
    }
    const gint64 start_time = g_get_monotonic_time();
    if (!ck_foreground_run(debugger, error))
        return false;
    const CkWrapperReport report = {
        .status = debugger->status,
        .seconds = (double)(g_get_monotonic_time() - start_time) / G_USEC_PER_SEC,
    };
    return ck_wrapper_report_save(&report, scratch, key, error);
}

static bool run_and_report(const char *scratch, const char *key, const GPtrArray *command,
                           int *wait_status, GError **error)
{
    g_autoptr(CkWrapperRequest) request = ck_wrapper_request_load(scratch, error);
    if (!request)
        return false;
    g_autofree char *program = find_executable(request, scratch, command->pdata[0]);
    if (!program)
        return ck_fail(error, CK_ERROR_NOT_FOUND, "cannot find the program %s",
                       (const char *)command->pdata[0]);
    g_autoptr(CkProc) test = new_proc(program, command);
    g_autoptr(GPtrArray) arguments = ck_test_arguments(command, request->arguments);
    if (!ck_strings_contain(request->fixtures, key))
        ck_proc_add_all(test, arguments);
    const bool debugs = request->debugger->len > 0 && g_strcmp0(request->shown, key) == 0;
    ck_proc_put_in_front(test, debugs ? request->debugger : NULL);
    ck_proc_put_in_front(test, request->launcher);
    if (debugs)
        return debug(request, test, scratch, key, error);
    /* A launcher may take the test to a machine where nobody would remove the folder. */
    g_autofree char *report_dir =
        request->launcher->len ? NULL : g_strdup_printf("%s/gtest%d", scratch, getpid());
    g_autoptr(CkFilterWatch) watch = ck_filter_watch_new(test, report_dir);
    Wrapper wrapper = {.test = test, .watch = watch};
    const gint64 start_time = g_get_monotonic_time();
    if (!run(&wrapper, request, scratch, key, error))
        return false;
    *wait_status = wrapper.wait_status;
    g_auto(CkWrapperReport) report = {.status = ck_exit_status(wrapper.wait_status)};
    report.seconds = (double)(g_get_monotonic_time() - start_time) / G_USEC_PER_SEC;
    report.effect = wrapper.was_signalled ? CK_FILTER_UNKNOWN : ck_filter_watch_finish(watch);
    report.filter = g_strdup(ck_filter_watch_text(watch));
    return ck_wrapper_report_save(&report, scratch, key, error);
}

bool ck_test_wrap(const char *scratch, const char *name, const GPtrArray *command, GError **error)
{
    if (ck_getenv(CK_DISCOVERING_VARIABLE)) {
        g_autoptr(CkProc) lister = new_proc(command->pdata[0], command);
        return ck_proc_run(lister, error);
    }
    g_autofree char *key = ck_test_key(name, command);
    g_autoptr(GError) cause = NULL;
    int wait_status = 0;
    if (!run_and_report(scratch, key, command, &wait_status, &cause)) {
        ck_print_error(cause);
        ck_wrapper_report_save(&(CkWrapperReport){.not_started = true}, scratch, key, NULL);
        /* Any exit status could be a pass, under WILL_FAIL or PASS_REGULAR_EXPRESSION. */
        die_of(SIGKILL);
    }
    if (WIFSIGNALED(wait_status))
        die_of(WTERMSIG(wait_status));
    return ck_pass_status(ck_exit_status(wait_status), error);
}
