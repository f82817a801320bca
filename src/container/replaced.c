#include "container/replaced.h"

#include "base/dry_run.h"
#include "base/path.h"
#include "container/layout.h"
#include "container/state.h"
#include "host/gpu_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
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

static char *identify(const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return g_strdup(errno == ENOENT ? ABSENT : UNKNOWN);
    if (!S_ISDIR(info.st_mode) && !S_ISREG(info.st_mode))
        return g_strdup(UNKNOWN);
    return g_strdup_printf("%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
}

static bool is_stdout(int fd)
{
    return fd == STDOUT_FILENO;
}

/* In a child, so that a network share which hangs does not hang the commands that never use it. */
static char *identify_warily(const char *path)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return identify(path);
    g_auto(CkFd) answer = ends[0];
    const pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        ck_fd_close_all_except(is_stdout);
        const char *identity = identify(path);
        _exit(!ck_fd_write(STDOUT_FILENO, identity, strlen(identity)));
    }
    close(ends[1]);
    if (child < 0)
        return identify(path);
    struct pollfd ready = {.fd = answer, .events = POLLIN};
    if (TEMP_FAILURE_RETRY(poll(&ready, 1, PATIENCE_MS)) <= 0) {
        kill(child, SIGKILL);
        return g_strdup(HANGS);
    }
    GString *identity = g_string_new(NULL);
    ck_fd_read_some(answer, identity);
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return g_string_free(identity, FALSE);
}

static char *start_path(const CkContainer *container)
{
    g_autofree char *dir = ck_state_path("starts");
    return g_build_filename(dir, container->id, NULL);
}

void ck_replaced_note_start(const CkContainer *container)
{
    g_autoptr(CkJson) start = ck_json_new_stored(START_FORMAT);
    ck_json_add_string(start, "started", container->started);
    CkJson *mounts = ck_json_add_object(start, "mounts");
    for (guint i = 0; i < container->mounts->len; i++) {
        const CkMount *mount = &g_array_index(container->mounts, CkMount, i);
        g_autofree char *identity = identify_warily(mount->host);
        if (strchr(identity, ':'))
            ck_json_add_string(mounts, mount->inside, identity);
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
    return strchr(inside, ':') || g_str_equal(inside, HANGS);
}

static bool is_replaced(const CkSpec *spec, const CkContainer *container, const CkMount *mount,
                        pid_t supervisor)
{
    const bool made_by_ck = g_str_equal(mount->inside, CK_INSIDE_HOME) ||
                            g_str_equal(mount->inside, CK_GPU_LOCKS_INSIDE) ||
                            !g_strcmp0(mount->host, spec->build_dir);
    if (!made_by_ck && ck_path_below(mount->inside, CK_INSIDE_DIR))
        return false;
    const bool needed = made_by_ck || ck_path_below(container->checkout, mount->host);
    g_autofree char *host = needed ? identify(mount->host) : identify_warily(mount->host);
    if (!strchr(host, ':'))
        return made_by_ck && g_str_equal(host, ABSENT);
    g_autofree char *shown = g_strdup_printf("/proc/%d/root%s", supervisor, mount->inside);
    g_autofree char *inside = needed ? identify(shown) : identify_warily(shown);
    return differs(container, mount, host, inside);
}

const char *ck_replaced_find(const CkSpec *spec, const CkContainer *container, int supervisor)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    if (getsockopt(supervisor, SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0)
        return NULL;
    for (guint i = 0; i < container->mounts->len; i++) {
        const CkMount *mount = &g_array_index(container->mounts, CkMount, i);
        if (is_replaced(spec, container, mount, peer.pid))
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
        ck_replaced_note_start(container);
    for (guint i = 0; i < container->mounts->len && !tunnel->broken; i++) {
        const CkMount *mount = &g_array_index(container->mounts, CkMount, i);
        if (ck_path_below(mount->inside, CK_INSIDE_DIR))
            continue;
        g_autofree char *host = identify_warily(mount->host);
        if (!strchr(host, ':'))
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
    g_autofree char *identity = identify_warily(path);
    ck_channel_send(channel, CK_FRAME_FILE_IDENTITY, identity, strlen(identity));
}
