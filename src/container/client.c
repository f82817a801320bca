#include "container/client.h"

#include "base/fd.h"
#include "container/path_filter.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

/* An interrupted command ends well within these, unless its container is frozen or cut off. */
enum {
    MOST_SILENCE_MS = 15000,
    MOST_INTERRUPTS = 3,
};

typedef struct {
    CkChannel *channel;
    const CkRequest *request;
    GString *captured;
    CkPathFilter filters[3]; /* for stdout and stderr */
    int signals;
    bool reads_input;
    bool input_pending; /* sent, and not yet taken */
    int interrupt;      /* the signal that ends us, or 0 */
    int interrupts;
    int status;
    GError *failure;
} Client;

static bool owns_terminal(int fd)
{
    return tcgetpgrp(fd) == getpgrp();
}

static uint32_t terminal_size(void)
{
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    return (uint32_t)window.ws_row << 16 | window.ws_col;
}

static void make_raw(const Client *client, bool raw)
{
    struct termios modes = client->request->modes;
    if (raw)
        cfmakeraw(&modes);
    if (client->request->terminal)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &modes);
}

static void send_signal(const Client *client, int number)
{
    ck_channel_send_number(client->channel, CK_FRAME_SIGNAL, (uint32_t)number);
}

static void interrupt(Client *client, int number)
{
    client->interrupt = number;
    client->interrupts++;
    send_signal(client, number);
}

/* Ctrl-Z stops the command too, and `fg` brings back both. */
static void suspend(const Client *client)
{
    send_signal(client, SIGTSTP);
    make_raw(client, false);
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    make_raw(client, true);
    send_signal(client, SIGCONT);
}

/* nohup ignores SIGHUP. A script's background job ignores the keyboard's signals, yet `kill`
 * should still end the command. */
static bool is_ignored(const struct signalfd_siginfo *received)
{
    struct sigaction action;
    sigaction((int)received->ssi_signo, NULL, &action);
    return action.sa_handler == SIG_IGN &&
           (received->ssi_signo == SIGHUP || received->ssi_code == SI_KERNEL);
}

static void handle_signal(Client *client)
{
    struct signalfd_siginfo received;
    if (read(client->signals, &received, sizeof received) <= 0 || is_ignored(&received))
        return;
    const int number = (int)received.ssi_signo;
    if (number == SIGTSTP)
        suspend(client);
    else if (number == SIGWINCH && client->request->terminal)
        ck_channel_send_number(client->channel, CK_FRAME_RESIZE, terminal_size());
    else if (number == SIGWINCH)
        send_signal(client, number);
    else
        interrupt(client, number);
}

/* In pieces that cannot block, so that a reader who has stopped keeps no signal from us. */
static void write_output(Client *client, int fd, const GString *text)
{
    if (client->captured) {
        if (fd == STDOUT_FILENO)
            g_string_append_len(client->captured, text->str, (gssize)text->len);
        return;
    }
    for (size_t done = 0; done < text->len;) {
        struct pollfd fds[] = {{.fd = fd, .events = POLLOUT},
                               {.fd = client->signals, .events = POLLIN}};
        if (poll(fds, G_N_ELEMENTS(fds), client->interrupt ? 0 : -1) == 0)
            return;
        if (fds[1].revents)
            handle_signal(client);
        const ssize_t written =
            fds[0].revents ? write(fd, text->str + done, MIN(text->len - done, PIPE_BUF)) : 0;
        if (written < 0 && errno != EINTR && errno != EAGAIN) {
            if (errno != EPIPE && !client->interrupt && !client->failure)
                ck_error_set_errno(&client->failure, "cannot write the command's output");
            if (!client->interrupt)
                interrupt(client, SIGPIPE);
            return;
        }
        done += (size_t)MAX(written, 0);
    }
}

static void handle_frame(Client *client, const CkFrame *frame)
{
    if (frame->type == CK_FRAME_STDOUT || frame->type == CK_FRAME_STDERR) {
        const int fd = frame->type == CK_FRAME_STDOUT ? STDOUT_FILENO : STDERR_FILENO;
        g_autoptr(GString) text = g_string_sized_new(frame->length);
        ck_path_filter_feed(&client->filters[fd], frame->payload, frame->length, text);
        write_output(client, fd, text);
    } else if (frame->type == CK_FRAME_INPUT_TAKEN) {
        client->input_pending = false;
    } else if (frame->type == CK_FRAME_EXIT) {
        client->status = (int)(ck_frame_number(frame) & 0xFF);
    } else if (frame->type == CK_FRAME_REFUSAL && !client->failure) {
        client->status = CK_STATUS_FAILED;
        ck_error_set(&client->failure, CK_ERROR_FAILED, "%.*s", (int)frame->length, frame->payload);
    }
}

static void send_input(Client *client)
{
    char chunk[CK_INPUT_WINDOW];
    const ssize_t length = read(STDIN_FILENO, chunk, sizeof chunk);
    if (length < 0 && (errno == EINTR || errno == EAGAIN))
        return;
    ck_channel_send(client->channel, CK_FRAME_INPUT, chunk, (size_t)MAX(length, 0));
    client->reads_input = length > 0;
    client->input_pending = true;
}

static void wait_for_events(Client *client)
{
    /* Reading the terminal from the background would stop us. */
    const bool may_read = client->reads_input && !client->input_pending &&
                          (!isatty(STDIN_FILENO) || owns_terminal(STDIN_FILENO));
    struct pollfd fds[] = {
        {.fd = client->signals, .events = POLLIN},
        {.fd = client->channel->in, .events = POLLIN},
        {.fd = may_read ? STDIN_FILENO : -1, .events = POLLIN},
    };
    const int ready = poll(fds, G_N_ELEMENTS(fds), client->interrupt ? MOST_SILENCE_MS : -1);
    if (ready == 0)
        client->interrupts = MOST_INTERRUPTS;
    if (ready <= 0)
        return;
    if (fds[0].revents)
        handle_signal(client);
    else if (fds[1].revents)
        ck_channel_fill(client->channel);
    else
        send_input(client);
}

static void follow(Client *client)
{
    make_raw(client, true);
    while (client->status == CK_CLIENT_CONNECTION_LOST) {
        CkFrame frame;
        if (ck_channel_take(client->channel, &frame))
            handle_frame(client, &frame);
        else if (client->channel->broken || client->interrupts >= MOST_INTERRUPTS)
            break;
        else
            wait_for_events(client);
    }
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        g_autoptr(GString) rest = g_string_new(NULL);
        ck_path_filter_finish(&client->filters[fd], rest);
        write_output(client, fd, rest);
    }
    make_raw(client, false);
}

/* Chooses between passing descriptors and relaying the streams, and sends the request. */
static bool begin(Client *client, CkRequest *request, const CkClientOptions *options)
{
    static const int standard[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    const bool can_hand_over = options->on_socket && !options->from && !options->captured;
    request->terminal = (options->interactive || !can_hand_over) && !options->captured &&
                        owns_terminal(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
                        isatty(STDERR_FILENO) && tcgetattr(STDIN_FILENO, &request->modes) == 0;
    request->size = request->terminal ? terminal_size() : 0;
    request->umask = umask(0);
    umask(request->umask);

    const bool hands_over = can_hand_over && !request->terminal;
    client->reads_input = !hands_over && !options->captured;
    g_autoptr(GString) encoded = ck_request_encode(request);
    if ((options->on_socket &&
         !ck_socket_send_fds(client->channel->out, hands_over ? standard : NULL)) ||
        !ck_channel_send(client->channel, CK_FRAME_REQUEST, encoded->str, encoded->len))
        return false;
    /* From here on a failed send means nothing: the command may be over, with its answer waiting.
     */
    if (options->captured)
        ck_channel_send(client->channel, CK_FRAME_INPUT, "", 0);
    return true;
}

bool ck_client_run(CkChannel *channel, CkRequest *request, const CkClientOptions *options,
                   int *status, GError **error)
{
    static const int watched[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH};
    sigset_t mask;
    sigset_t old_mask;
    sigemptyset(&mask);
    for (size_t i = 0; i < G_N_ELEMENTS(watched); i++)
        sigaddset(&mask, watched[i]);
    g_auto(CkFd) signals = signalfd(-1, &mask, SFD_CLOEXEC);
    if (signals < 0)
        return ck_fail_errno(error, "cannot watch for signals");
    fflush(stdout);
    sigprocmask(SIG_BLOCK, &mask, &old_mask);
    const sighandler_t on_broken_pipe = signal(SIGPIPE, SIG_IGN);

    const CkPathFilter filter = {.from = options->from, .to = options->to};
    Client client = {.channel = channel,
                     .request = request,
                     .captured = options->captured,
                     .filters = {filter, filter, filter},
                     .signals = signals,
                     .status = CK_CLIENT_CONNECTION_LOST};
    if (begin(&client, request, options))
        follow(&client);
    signal(SIGPIPE, on_broken_pipe);
    sigprocmask(SIG_SETMASK, &old_mask, NULL);

    *status = client.interrupt ? CK_STATUS_SIGNAL_BASE + client.interrupt : client.status;
    if (client.failure)
        g_propagate_error(error, client.failure);
    return !client.failure;
}
