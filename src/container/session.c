#include "container/session.h"

#include "base/descendants.h"
#include "base/fd.h"
#include "base/signals.h"
#include "container/replaced.h"
#include "container/root_only.h"
#include "container/shell_fallback.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long an interrupted command may tidy up. */
enum {
    GRACE_AFTER_SIGNAL_MS = 5000,
    GRACE_AFTER_HANGUP_MS = 1500,
};

typedef struct {
    CkChannel *channel;
    CkProc *proc;
    bool terminal;
    int streams[3];   /* our ends of the relayed stdin, stdout and stderr; -1 when not in use */
    GString *input;   /* not yet taken by the command */
    bool client_gone; /* as far as we have acted on it */
} Session;

static void resize(const Session *session, uint32_t size)
{
    const struct winsize window = {.ws_row = (uint16_t)(size >> 16), .ws_col = (uint16_t)size};
    ioctl(session->streams[1], TIOCSWINSZ, &window);
}

static bool open_terminal(Session *session, const CkRequest *request, int fds[3], GError **error)
{
    if (openpty(&session->streams[1], &fds[0], NULL, &request->modes, NULL) != 0)
        return ck_fail_errno(error, "cannot open a terminal in the container");
    fcntl(session->streams[1], F_SETFD, FD_CLOEXEC);
    fcntl(fds[0], F_SETFD, FD_CLOEXEC);
    session->streams[0] = fcntl(session->streams[1], F_DUPFD_CLOEXEC, 3);
    fds[1] = fcntl(fds[0], F_DUPFD_CLOEXEC, 3);
    fds[2] = fcntl(fds[0], F_DUPFD_CLOEXEC, 3);
    session->terminal = true;
    resize(session, request->size);
    return true;
}

static bool open_pipes(Session *session, int fds[3], GError **error)
{
    for (int fd = 0; fd < 3; fd++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            return ck_fail_errno(error, "cannot make a pipe in the container");
        fds[fd] = ends[fd != STDIN_FILENO];
        session->streams[fd] = ends[fd == STDIN_FILENO];
    }
    return true;
}

static bool start(Session *session, const CkRequest *request, int fds[3], GError **error)
{
    if (request->dir && chdir(request->dir) != 0)
        return ck_fail_errno(error, "cannot enter %s in the container", request->dir);
    if (request->dir)
        g_setenv("PWD", request->dir, TRUE);
    for (guint i = 0; i < request->env->len; i++) {
        g_auto(GStrv) pair = g_strsplit(request->env->pdata[i], "=", 2);
        if (pair[0] && pair[1])
            setenv(pair[0], pair[1], 1);
    }
    umask(request->umask);

    if (fds[0] < 0 && !(request->terminal ? open_terminal(session, request, fds, error)
                                          : open_pipes(session, fds, error)))
        return false;
    for (int fd = 0; fd < 3; fd++)
        if (session->streams[fd] >= 0)
            fcntl(session->streams[fd], F_SETFL, O_NONBLOCK);

    session->proc = ck_shell_fallback_command(request->argv, request->pipelines);
    session->proc->own_group = true;
    session->proc->takes_terminal = session->terminal;
    memcpy(session->proc->fds, fds, sizeof session->proc->fds);
    return ck_proc_start(session->proc, error);
}

static void tell_to_end(Session *session, int number, int grace_ms)
{
    const gint64 deadline = g_get_monotonic_time() + grace_ms * G_TIME_SPAN_MILLISECOND;
    session->proc->deadline =
        session->proc->deadline ? MIN(session->proc->deadline, deadline) : deadline;
    ck_proc_signal(session->proc, number);
    ck_proc_signal(session->proc, SIGCONT);
}

static void pass_signal(Session *session, int number)
{
    if (number == SIGTSTP || number == SIGCONT || number == SIGWINCH)
        ck_proc_signal(session->proc, number);
    else /* A second interrupt does not wait. An interactive shell ends on SIGHUP alone. */
        tell_to_end(session, session->terminal ? SIGHUP : number,
                    session->proc->deadline ? 0 : GRACE_AFTER_SIGNAL_MS);
}

static void feed_input(Session *session)
{
    const ssize_t taken = write(session->streams[0], session->input->str, session->input->len);
    if (taken < 0 && errno != EAGAIN && errno != EINTR)
        ck_fd_close(&session->streams[0]);
    if (taken > 0)
        g_string_erase(session->input, 0, taken);
    if (session->input->len == 0)
        ck_channel_send(session->channel, CK_FRAME_INPUT_TAKEN, "", 0);
}

static void handle_frames(Session *session)
{
    for (CkFrame frame; ck_channel_take(session->channel, &frame);) {
        if (frame.type == CK_FRAME_INPUT && frame.length == 0)
            ck_fd_close(&session->streams[0]);
        else if (frame.type == CK_FRAME_INPUT)
            g_string_append_len(session->input, frame.payload, (gssize)frame.length);
        else if (frame.type == CK_FRAME_SIGNAL)
            pass_signal(session, (int)ck_frame_number(&frame));
        else if (frame.type == CK_FRAME_RESIZE)
            resize(session, ck_frame_number(&frame));
    }
    if ((session->channel->broken || ck_signals_caught()) && !session->client_gone) {
        session->client_gone = true;
        tell_to_end(session, session->terminal ? SIGHUP : SIGTERM, GRACE_AFTER_HANGUP_MS);
    }
}

/* Whether there was something to pass on. */
static bool relay_output(Session *session, int fd)
{
    char chunk[65536];
    const ssize_t length = read(session->streams[fd], chunk, sizeof chunk);
    if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR))
        ck_fd_close(&session->streams[fd]);
    const CkFrameType type = fd == STDOUT_FILENO ? CK_FRAME_STDOUT : CK_FRAME_STDERR;
    if (length > 0 && !ck_channel_send(session->channel, type, chunk, (size_t)length))
        session->channel->broken = true;
    return length > 0;
}

/* Orphans come to us, so that none can escape. Leaves the command itself to ck_proc_reap. */
static void reap_orphans(const CkProc *command)
{
    siginfo_t ended = {0};
    while (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0 &&
           ended.si_pid != command->pid) {
        waitpid(ended.si_pid, NULL, 0);
        ended.si_pid = 0;
    }
}

static void wait_for_events(Session *session)
{
    struct pollfd fds[] = {
        {.fd = session->input->len ? session->streams[0] : -1, .events = POLLOUT},
        {.fd = session->streams[1], .events = POLLIN},
        {.fd = session->streams[2], .events = POLLIN},
        {.fd = session->channel->broken ? -1 : session->channel->in, .events = POLLIN},
        {.fd = ck_signals_fd(), .events = POLLIN},
    };
    if (poll(fds, G_N_ELEMENTS(fds), session->proc->deadline ? 50 : -1) <= 0)
        return;
    if (fds[0].revents)
        feed_input(session);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fds[fd].revents)
            relay_output(session, fd);
    if (fds[3].revents)
        ck_channel_fill(session->channel);
    if (fds[4].revents) {
        ck_signals_drain();
        reap_orphans(session->proc);
    }
}

static void follow(Session *session, const CkRequest *request)
{
    for (handle_frames(session); !ck_proc_reap(session->proc); handle_frames(session))
        wait_for_events(session);
    /* A command that ended by itself keeps its daemons, as it would on the host. */
    const int fatal_signal = session->proc->status - CK_STATUS_SIGNAL_BASE;
    if (session->proc->deadline || (!request->shell && fatal_signal > 0 && fatal_signal < NSIG))
        ck_descendants_end();

    /* What a pipe can hold, but not all that such a daemon goes on writing. */
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        for (int reads = 0; reads < 64 && session->streams[fd] >= 0; reads++)
            if (!relay_output(session, fd))
                break;
}

static void explain_failure(const CkChannel *channel, const char *program)
{
    g_autofree char *cause = ck_root_only_explain(program);
    if (!cause) /* It may be a shell or a script that did not find another program. */
        cause = ck_root_only_explain_path();
    g_autofree char *text = cause ? g_strconcat("ck: ", cause, "\n", NULL) : NULL;
    if (text)
        ck_channel_send(channel, CK_FRAME_STDERR, text, strlen(text));
}

void ck_session_serve(CkChannel *channel, int fds[3])
{
    signal(SIGPIPE, SIG_IGN);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    CkFrame frame = {0};
    while (frame.type != CK_FRAME_REQUEST) {
        if (!ck_channel_wait(channel, -1, &frame))
            return;
        if (frame.type == CK_FRAME_WHICH_FILE)
            ck_replaced_answer(channel, &frame);
    }

    g_autoptr(GError) error = NULL;
    g_autoptr(GString) input = g_string_new(NULL);
    g_autoptr(CkRequest) request = ck_request_decode(frame.payload, frame.length, &error);
    Session session = {.channel = channel, .streams = {-1, -1, -1}, .input = input};
    const bool started = request && start(&session, request, fds, &error);
    g_autoptr(CkProc) proc = session.proc;
    for (int fd = 0; fd < 3; fd++)
        ck_fd_close(&fds[fd]);
    if (started)
        follow(&session, request);
    /* A shell's statuses for "cannot run" and "not found". */
    if (request && (!started || proc->status == 126 || proc->status == 127))
        explain_failure(channel, request->argv->pdata[0]);
    if (started) {
        ck_channel_send_number(channel, CK_FRAME_EXIT, (uint32_t)proc->status);
    } else {
        ck_channel_send(channel, CK_FRAME_REFUSAL, error->message, strlen(error->message));
    }
    for (int fd = 0; fd < 3; fd++)
        ck_fd_close(&session.streams[fd]);
}
