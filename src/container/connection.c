#include "container/connection.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/signals.h"
#include "container/create.h"
#include "container/inventory.h"
#include "container/lifecycle.h"
#include "container/replaced.h"
#include "container/state.h"
#include "container/tools.h"
#include "container/variables.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* A paused container takes connections and never answers; the engine is asked after this long. */
enum {
    QUICK_HELLO_MS = 2000
};

static bool hears_hello(CkChannel *channel, int timeout_ms)
{
    CkFrame frame;
    return ck_channel_wait(channel, timeout_ms, &frame) && frame.type == CK_FRAME_HELLO;
}

static void hang_up(CkConnection *connection)
{
    ck_fd_close(&connection->socket);
    ck_channel_clear(&connection->channel);
}

static bool call_supervisor(CkConnection *connection, int timeout_ms)
{
    const CkContainer *container = connection->container;
    if (!container || !container->state_dir)
        return false;
    connection->socket = ck_state_connect(container->state_dir);
    connection->channel = ck_channel_new(connection->socket, connection->socket);
    if (connection->socket < 0 || !hears_hello(&connection->channel, timeout_ms))
        hang_up(connection);
    return connection->socket >= 0;
}

CkConnection *ck_connection_open(CkSpec *spec, GError **error)
{
    g_autoptr(CkConnection) connection = g_new(CkConnection, 1);
    *connection = (CkConnection){.spec = spec, .container = ck_state_recall(spec), .socket = -1};
    if (call_supervisor(connection, QUICK_HELLO_MS) &&
        ck_replaced_find(spec, connection->container, connection->socket))
        hang_up(connection);
    const bool quick = connection->socket >= 0;
    spec->on_demand = true;
    if (!quick && !ck_lifecycle_ensure(spec, &connection->container, &connection->name, error))
        return NULL;
    const CkContainer *container = connection->container;
    if (!container)
        return g_steal_pointer(&connection);
    if (quick)
        connection->name = g_strdup(container->name);
    else if (container->running && call_supervisor(connection, CK_ENGINE_ACTION * 1000))
        ck_state_remember(spec, container);
    if (connection->socket >= 0 && !ck_tools_refresh(spec, container->state_dir, error))
        return NULL;
    return g_steal_pointer(&connection);
}

bool ck_connection_is_quick(CkSpec *spec)
{
    g_autoptr(CkContainer) container = ck_state_recall(spec);
    return container && container->state_dir && ck_state_is_listening(container->state_dir);
}

void ck_connection_free(CkConnection *connection)
{
    hang_up(connection);
    g_clear_pointer(&connection->container, ck_container_free);
    g_free(connection->name);
    g_free(connection);
}

static bool choose_ids(const CkConnection *connection, bool as_root, uid_t *uid, gid_t *gid,
                       GError **error)
{
    CkEngine *engine = ck_spec_engine(connection->spec, error);
    if (!engine || !ck_engine_probe(engine, error))
        return false;
    ck_engine_caller_ids(engine, uid, gid);
    /* Only ck asks a rootless engine to keep the caller's ids. */
    const CkContainer *container = connection->container;
    if (as_root || (engine->rootless && container && container->maker != CK_MADE_BY_CK))
        *uid = *gid = 0;
    return true;
}

/* The engine's `exec` of a `ck serve`. Its input is our lifeline: however we end, that closes. */
typedef struct {
    CkProc *exec;
    CkChannel channel;
} Tunnel;

static void close_tunnel(Tunnel *tunnel)
{
    if (!tunnel->exec)
        return;
    ck_fd_close(&tunnel->channel.out);
    ck_fd_close(&tunnel->channel.in);
    ck_channel_clear(&tunnel->channel);
    /* It ends with its input, unless the engine or the container hangs. */
    for (int waits = 0; waits < 100 && !ck_proc_reap(tunnel->exec); waits++)
        ck_signals_sleep(50);
    g_clear_pointer(&tunnel->exec, ck_proc_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tunnel, close_tunnel)

/* Takes `exec`. */
static bool dig_tunnel(Tunnel *tunnel, CkProc *exec, GError **error)
{
    int input[2] = {-1, -1};
    int output[2] = {-1, -1};
    g_auto(CkFd) complaints = memfd_create("stderr", MFD_CLOEXEC);
    const bool piped = (pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0) ||
                       ck_fail_errno(error, "cannot make a pipe");
    *tunnel = (Tunnel){exec, ck_channel_new(output[0], input[1])};
    exec->fds[0] = input[0];
    exec->fds[1] = output[1];
    exec->fds[2] = complaints;
    exec->own_group = true; /* Ctrl-C is for the command, not for the engine's client. */
    const bool started = piped && ck_proc_start(exec, error);
    ck_fd_close(&input[0]);
    ck_fd_close(&output[1]);
    const gint64 deadline = g_get_monotonic_time() + CK_ENGINE_ACTION * G_TIME_SPAN_SECOND;
    if (started && hears_hello(&tunnel->channel, CK_ENGINE_ACTION * 1000))
        return true;
    if (g_get_monotonic_time() >= deadline) {
        close_tunnel(tunnel);
        return ck_fail(error, CK_ERROR_LIMIT, "the engine gave no answer in %d s",
                       CK_ENGINE_ACTION);
    }

    /* Docker reports some failures on the command's output. */
    g_autofree char *printed = g_strdup(tunnel->channel.buffer->str);
    close_tunnel(tunnel);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", complaints);
    g_autofree char *said = ck_file_read_tail(path, 5, NULL);
    if (started && ck_signals_check(error))
        ck_error_set(error, CK_ERROR_FAILED, "%s", g_strstrip(said && *said ? said : printed));
    return false;
}

static bool open_tunnel(const CkConnection *connection, bool as_root, Tunnel *tunnel,
                        GError **error)
{
    const CkSpec *spec = connection->spec;
    uid_t uid = 0;
    gid_t gid = 0;
    g_autofree char *program = ck_tools_copied_program(spec, error);
    if (!program || !choose_ids(connection, as_root, &uid, &gid, error))
        return false;
    /* This version of ck is usually there from an earlier command. If not, one of us copies it. */
    g_auto(CkFd) lock = -1;
    for (int attempt = 0;; attempt++) {
        CkProc *exec = ck_proc_new(spec->engine->program, "exec", "--interactive", "--user=0:0",
                                   "--workdir=/", NULL);
        /* Podman would take Ctrl-P Ctrl-Q in the input for a request to detach. */
        if (spec->engine->podman_command)
            ck_proc_add(exec, "--detach-keys=", NULL);
        ck_proc_add(exec, connection->container->id, program, "serve", "--", NULL);
        ck_create_add_account(exec, uid, gid);
        g_autoptr(GError) failure = NULL;
        if (dig_tunnel(tunnel, exec, &failure))
            return true;
        if (attempt == 2 || g_error_matches(failure, CK_ERROR, CK_ERROR_LIMIT)) {
            g_propagate_prefixed_error(error, g_steal_pointer(&failure),
                                       "cannot run commands in container %s: ", connection->name);
            return false;
        }
        if (!ck_signals_check(error) ||
            (attempt == 0 ? !ck_state_lock(spec, &lock, error)
                          : !ck_tools_copy_into(spec, connection->container->id, error)))
            return false;
    }
}

/* With a socket, ck_connection_open has looked at the mounts already. */
static bool open_checked_tunnel(CkConnection *connection, bool as_root, Tunnel *tunnel,
                                GError **error)
{
    const bool checked = connection->socket >= 0;
    hang_up(connection);
    if (!open_tunnel(connection, as_root, tunnel, error))
        return false;
    const CkSpec *spec = connection->spec;
    const char *replaced =
        checked ? NULL : ck_replaced_ask(spec, connection->container, &tunnel->channel);
    /* It breaks when another ck restarts the container for the same reason. */
    if (!replaced && !tunnel->channel.broken)
        return true;
    close_tunnel(tunnel);
    if (!ck_signals_check(error) ||
        (replaced && !ck_lifecycle_remount(spec, &connection->container, replaced, error)))
        return false;
    return open_tunnel(connection, as_root, tunnel, error);
}

static bool fail_as_lost(const CkConnection *connection, GError **error)
{
    const int killed = CK_STATUS_SIGNAL_BASE + SIGKILL;
    const CkEngine *engine = ck_spec_engine(connection->spec, NULL);
    g_autoptr(CkContainer) now = NULL;
    if (engine && ck_inventory_find(engine, connection->name, &now, NULL) && now &&
        now->killed_for_memory)
        return ck_fail_status(error, killed,
                              "container %s ran out of memory, and the command was killed",
                              connection->name);
    return ck_fail_status(error, killed, "the command was cut off: container %s was stopped",
                          connection->name);
}

bool ck_connection_run(CkConnection *connection, CkRequest *request, CkClientOptions options,
                       bool as_root, GError **error)
{
    g_auto(Tunnel) tunnel = {0};
    options.on_socket = connection->socket >= 0 && !as_root;
    if (!options.on_socket && !open_checked_tunnel(connection, as_root, &tunnel, error))
        return false;
    int status = 0;
    CkChannel *channel = options.on_socket ? &connection->channel : &tunnel.channel;
    if (!ck_client_run(channel, request, &options, &status, error))
        return false;
    return status == CK_CLIENT_CONNECTION_LOST ? fail_as_lost(connection, error)
                                               : ck_pass_status(status, error);
}

bool ck_connection_print(const CkConnection *connection, const CkRequest *request, bool as_root,
                         GError **error)
{
    g_assert(ck_dry_run());
    uid_t uid = 0;
    gid_t gid = 0;
    if (!choose_ids(connection, as_root, &uid, &gid, error))
        return false;
    g_autoptr(CkProc) exec =
        ck_proc_new(connection->spec->engine->program, "exec", "--interactive", NULL);
    ck_proc_addf(exec, "--user=%u:%u", uid, gid);
    if (request->dir)
        ck_proc_addf(exec, "--workdir=%s", request->dir);
    for (guint i = 0; i < request->env->len; i++) {
        g_auto(GStrv) pair = g_strsplit(request->env->pdata[i], "=", 2);
        /* A value from the caller's environment may be a secret. The engine finds it by name. */
        const bool callers =
            !g_strcmp0(g_getenv(pair[0]), pair[1]) ||
            (g_getenv(pair[0]) && ck_variables_is_forwarded(request->env->pdata[i]));
        ck_proc_addf(exec, "--env=%s", callers ? pair[0] : (const char *)request->env->pdata[i]);
    }
    ck_proc_add(exec, connection->name, NULL);
    ck_proc_add_all(exec, request->argv);
    return ck_proc_run(exec, error);
}
