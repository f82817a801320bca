#include "container/supervisor.h"

#include "base/fd.h"
#include "base/text.h"
#include "container/entrypoint.h"
#include "container/layout.h"
#include "container/root_only.h"
#include "container/session.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static void refuse(int client, const char *reason)
{
    g_auto(CkChannel) channel = ck_channel_new(client, client);
    ck_channel_send(&channel, CK_FRAME_REFUSAL, reason, strlen(reason));
}

static void unblock_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void serve_client(int client, const GString *warnings)
{
    unblock_signals();
    setsid();
    g_auto(CkChannel) channel = ck_channel_new(client, client);
    int fds[3];
    if (ck_channel_send(&channel, CK_FRAME_HELLO, warnings->str, warnings->len) &&
        ck_socket_receive_fds(client, fds))
        ck_session_serve(&channel, fds);
}

static void accept_client(int listener, int signals, const GString *warnings)
{
    g_auto(CkFd) client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (client < 0)
        return;
    if (!ck_fd_peer_is_us(client)) {
        refuse(client, "this container runs commands for its owner only");
        return;
    }
    const pid_t session = fork();
    if (session < 0)
        refuse(client, "the container cannot start another process");
    if (session == 0) {
        close(listener);
        close(signals);
        serve_client(client, warnings);
        _exit(0);
    }
}

static int listen_in(const char *run_dir, GError **error)
{
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = CK_SOCKET_NAME};
    g_auto(CkFd) listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const bool entered = chdir(run_dir) == 0;
    if (entered)
        unlink(CK_SOCKET_NAME);
    umask(077);
    if (!entered || listener < 0 ||
        bind(listener, (const struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0 || chdir("/") != 0) {
        ck_error_set_errno(error, "cannot listen in %s", run_dir);
        return -1;
    }
    return ck_fd_steal(&listener);
}

/* In a process of its own, so that sessions inherit nothing of its children and signal handlers.
 * Returns the end of a pipe, which closes after what went wrong; or -1. */
static int start_entrypoint(void)
{
    int ends[2];
    if (!ck_getenv(CK_ENTRYPOINT_VARIABLE) || pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    if (fork() == 0) {
        unblock_signals();
        umask(022);
        GError *error = NULL;
        if (!ck_entrypoint_run(&error))
            ck_fd_write(ends[1], error->message, strlen(error->message));
        _exit(0);
    }
    close(ends[1]);
    return ends[0];
}

static void become_ready(GString *warnings, const GError *deaf)
{
    ck_entrypoint_apply();
    g_autofree char *closed = ck_root_only_explain_path();
    if (closed)
        g_string_append_printf(warnings, CK_HELLO_SEPARATOR "%s", closed);
    g_auto(GStrv) lines = ck_split_list(warnings->str, CK_HELLO_SEPARATOR);
    for (size_t i = 0; lines[i]; i++)
        printf("ck: %s\n", lines[i]);
    printf("ck " CK_VERSION ": %s\n", deaf ? deaf->message : "ready");
    fflush(stdout);
}

bool ck_supervise(const char *run_dir, GError **error)
{
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGTERM);
    sigaddset(&watched, SIGINT);
    sigaddset(&watched, SIGCHLD);
    sigprocmask(SIG_BLOCK, &watched, NULL);
    signal(SIGPIPE, SIG_IGN);
    g_auto(CkFd) signals = signalfd(-1, &watched, SFD_CLOEXEC);
    if (signals < 0)
        return ck_fail_errno(error, "cannot watch for signals");

    /* A container with no socket still serves through the engine's exec. */
    g_autoptr(GError) deaf = NULL;
    g_auto(CkFd) listener = listen_in(run_dir, &deaf);
    g_autoptr(GString) warnings = g_string_new(NULL);
    g_auto(CkFd) entrypoint = start_entrypoint();
    if (entrypoint < 0)
        become_ready(warnings, deaf);

    for (;;) {
        struct pollfd fds[] = {{.fd = signals, .events = POLLIN},
                               {.fd = entrypoint < 0 ? listener : -1, .events = POLLIN},
                               {.fd = entrypoint, .events = POLLIN}};
        struct signalfd_siginfo received;
        if (poll(fds, G_N_ELEMENTS(fds), -1) <= 0)
            continue;
        if (fds[0].revents && read(signals, &received, sizeof received) > 0 &&
            received.ssi_signo != SIGCHLD)
            return true;
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
        if (fds[2].revents && ck_fd_read_some(entrypoint, warnings) <= 0) {
            ck_fd_close(&entrypoint);
            become_ready(warnings, deaf);
        }
        if (fds[1].revents)
            accept_client(listener, signals, warnings);
    }
}

void ck_serve_standard_streams(void)
{
    ck_entrypoint_apply();
    g_auto(CkChannel) channel = ck_channel_new(STDIN_FILENO, STDOUT_FILENO);
    int none[3] = {-1, -1, -1};
    if (ck_channel_send(&channel, CK_FRAME_HELLO, "", 0))
        ck_session_serve(&channel, none);
    /* The client hangs up first: an engine that finds nobody to take late input may drop the
     * output that is still on its way, and the status with it. */
    for (CkFrame frame; ck_channel_wait(&channel, -1, &frame);)
        continue;
}
