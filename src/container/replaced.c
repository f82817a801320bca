#include "container/replaced.h"

#include "base/dry_run.h"
#include "base/path.h"
#include "container/layout.h"
#include "container/state.h"
#include "host/gpu_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A file's identity is "DEVICE:INODE", or one of these. */
#define UNKNOWN ""
#define ABSENT "absent"
#define HANGS "hangs"

enum {
    START_FORMAT = 1,
    PATIENCE_MS = 3000,
};

typedef struct {
    pid_t viewer; /* the process whose root the path starts at; 0 for ours */
    char path[PATH_MAX];
} Question;

static int stat_as_seen_by(pid_t viewer, const char *path, struct stat *info)
{
    g_autofree char *root_path = g_strdup_printf("/proc/%d/root", viewer);
    g_auto(CkFd) root = open(root_path, O_PATH | O_CLOEXEC);
    if (root < 0)
        return -1;
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    g_auto(CkFd) file = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    if (file >= 0)
        return fstat(file, info);
    /* Before Linux 5.6, an absolute link such as /opt/rocm leads to the host's folder. */
    return errno == ENOENT ? -1 : fstatat(root, path + 1, info, 0);
}

static char *identify(pid_t viewer, const char *path)
{
    struct stat info;
    if ((viewer ? stat_as_seen_by(viewer, path, &info) : stat(path, &info)) != 0)
        return g_strdup(errno == ENOENT ? ABSENT : UNKNOWN);
    if (!S_ISDIR(info.st_mode) && !S_ISREG(info.st_mode))
        return g_strdup(UNKNOWN);
    return g_strdup_printf("%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
}

static bool is_stdout(int fd)
{
    return fd == STDOUT_FILENO;
}

/* A child that looks at paths for us, so that a network share which hangs does not hang the
 * commands that never use it. It is started when first needed. */
typedef struct {
    pid_t pid;
    CkFd socket;
} Scout;

static void dismiss_scout(Scout *scout)
{
    if (scout->pid <= 0)
        return;
    close(scout->socket);
    TEMP_FAILURE_RETRY(waitpid(scout->pid, NULL, 0));
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scout, dismiss_scout)

G_GNUC_NORETURN static void answer_questions(int socket)
{
    dup2(socket, STDOUT_FILENO);
    ck_fd_close_all_except(is_stdout);
    for (Question question; recv(STDOUT_FILENO, &question, sizeof question, 0) > 0;) {
        g_autofree char *identity = identify(question.viewer, question.path);
        send(STDOUT_FILENO, identity, strlen(identity), MSG_NOSIGNAL);
    }
    _exit(0);
}

static bool start_scout(Scout *scout)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    *scout = (Scout){fork(), ends[0]};
    if (scout->pid == 0)
        answer_questions(ends[1]);
    close(ends[1]);
    if (scout->pid < 0)
        close(ends[0]);
    return scout->pid > 0;
}

/* Without a `scout`, it looks itself. */
static char *identify_through(Scout *scout, pid_t viewer, const char *path)
{
    if (!scout || (scout->pid <= 0 && !start_scout(scout)))
        return identify(viewer, path);
    Question question = {.viewer = viewer};
    g_strlcpy(question.path, path, sizeof question.path);
    send(scout->socket, &question, sizeof question, MSG_NOSIGNAL);
    struct pollfd answer = {.fd = scout->socket, .events = POLLIN};
    if (TEMP_FAILURE_RETRY(poll(&answer, 1, PATIENCE_MS)) <= 0) {
        /* Not waited for: even a killed process can hang on in the kernel. */
        kill(scout->pid, SIGKILL);
        close(scout->socket);
        scout->pid = 0;
        return g_strdup(HANGS);
    }
    char identity[64] = UNKNOWN;
    recv(scout->socket, identity, sizeof identity - 1, 0);
    return g_strdup(identity);
}

/* 0 if there is none, or it is in a namespace that we cannot see. */
static pid_t pid_of(int supervisor)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    return getsockopt(supervisor, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 ? peer.pid : 0;
}

static char *identify_inside(Scout *scout, pid_t supervisor, const CkMount *mount)
{
    return supervisor > 0 ? identify_through(scout, supervisor, mount->inside) : g_strdup(UNKNOWN);
}

static bool is_numbered(const char *identity)
{
    return strchr(identity, ':');
}

static char *start_path(const CkContainer *container)
{
    g_autofree char *dir = ck_state_path("starts");
    return g_build_filename(dir, container->id, NULL);
}

void ck_replaced_note_start(const CkContainer *container, int supervisor)
{
    g_auto(Scout) scout = {0};
    const pid_t pid = pid_of(supervisor);
    g_autoptr(CkJson) start = ck_json_new_stored(START_FORMAT);
    ck_json_add_string(start, "started", container->started);
    CkJson *mounts = ck_json_add_object(start, "mounts");
    for (guint i = 0; i < container->mounts->len; i++) {
        const CkMount *mount = &g_array_index(container->mounts, CkMount, i);
        g_autofree char *host = identify_through(&scout, 0, mount->host);
        if (!is_numbered(host))
            continue;
        g_autofree char *inside = identify_inside(&scout, pid, mount);
        if (!g_str_equal(host, inside))
            ck_json_add_string(mounts, mount->inside, host);
    }
    g_autofree char *path = start_path(container);
    g_autofree char *dir = g_path_get_dirname(path);
    if (ck_state_make_dir(dir, NULL))
        ck_json_save(start, path, NULL);
}

void ck_replaced_forget(const CkContainer *container)
{
    g_autofree char *path = start_path(container);
    if (!ck_dry_run())
        unlink(path);
}

/* NULL unless it is of the container's latest start. */
static CkJson *load_start(const CkContainer *container)
{
    g_autofree char *path = start_path(container);
    g_autoptr(CkJson) start = ck_json_load_stored(path, START_FORMAT, NULL);
    const bool current = g_strcmp0(ck_json_string(start, "started"), container->started) == 0;
    return current ? g_steal_pointer(&start) : NULL;
}

/* `host` and `inside` are the identities on each side. */
static bool differs(const CkContainer *container, const CkMount *mount, const char *host,
                    const char *inside)
{
    if (g_str_equal(host, inside))
        return false;
    g_autoptr(CkJson) start = load_start(container);
    const char *at_start = ck_json_string(ck_json_get(start, "mounts"), mount->inside);
    if (at_start)
        return !g_str_equal(at_start, host);
    /* ck does not restart these, and so never learns that one has another device inside. */
    if (container->maker == CK_MADE_BY_OTHERS)
        return strncmp(host, inside, strcspn(host, ":") + 1) == 0;
    /* A mount is ABSENT once the folder that it lay on was deleted, as by `git clean`. */
    return !g_str_equal(inside, UNKNOWN);
}

static bool is_replaced(const CkSpec *spec, const CkContainer *container, const CkMount *mount,
                        pid_t supervisor, Scout *scout)
{
    const bool made_by_ck = g_str_equal(mount->inside, CK_INSIDE_HOME) ||
                            g_str_equal(mount->inside, CK_GPU_LOCKS_INSIDE) ||
                            !g_strcmp0(mount->host, spec->build_dir);
    if (!made_by_ck && ck_path_below(mount->inside, CK_INSIDE_DIR))
        return false;
    /* If one of these hangs, so does the command. */
    if (made_by_ck || ck_path_below(container->checkout, mount->host))
        scout = NULL;
    g_autofree char *host = identify_through(scout, 0, mount->host);
    if (!is_numbered(host))
        return made_by_ck && g_str_equal(host, ABSENT);
    g_autofree char *inside = identify_inside(scout, supervisor, mount);
    return differs(container, mount, host, inside);
}

const char *ck_replaced_find(const CkSpec *spec, const CkContainer *container, int supervisor)
{
    g_auto(Scout) scout = {0};
    const pid_t pid = pid_of(supervisor);
    for (guint i = 0; i < container->mounts->len; i++) {
        const CkMount *mount = &g_array_index(container->mounts, CkMount, i);
        if (is_replaced(spec, container, mount, pid, &scout))
            return mount->host;
    }
    return NULL;
}

static char *ask_identity(CkChannel *tunnel, const char *path)
{
    const sighandler_t on_broken_pipe = signal(SIGPIPE, SIG_IGN);
    const bool asked = ck_channel_send(tunnel, CK_FRAME_WHICH_FILE, path, strlen(path));
    signal(SIGPIPE, on_broken_pipe);
    CkFrame answer;
    if (asked && ck_channel_wait(tunnel, CK_ENGINE_ACTION * 1000, &answer))
        return g_strndup(answer.payload, answer.length);
    tunnel->broken = true;
    return g_strdup(UNKNOWN);
}

const char *ck_replaced_ask(const CkSpec *spec, const CkContainer *container, CkChannel *tunnel)
{
    g_autoptr(CkJson) start = load_start(container);
    if (spec->engine->remote && !start)
        ck_replaced_note_start(container, -1);
    g_auto(Scout) scout = {0};
    for (guint i = 0; i < container->mounts->len && !tunnel->broken; i++) {
        const CkMount *mount = &g_array_index(container->mounts, CkMount, i);
        if (ck_path_below(mount->inside, CK_INSIDE_DIR))
            continue;
        g_autofree char *host = identify_through(&scout, 0, mount->host);
        if (!is_numbered(host))
            continue;
        g_autofree char *inside = ask_identity(tunnel, mount->inside);
        if (differs(container, mount, host, inside))
            return mount->host;
    }
    return NULL;
}

void ck_replaced_answer(const CkChannel *channel, const CkFrame *question)
{
    g_autofree char *path = g_strndup(question->payload, question->length);
    g_auto(Scout) scout = {0};
    g_autofree char *identity = identify_through(&scout, 0, path);
    ck_channel_send(channel, CK_FRAME_FILE_IDENTITY, identity, strlen(identity));
}
