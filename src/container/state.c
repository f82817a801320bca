#include "container/state.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "container/layout.h"
#include "host/gpu_lock.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

enum {
    ROUTE_FORMAT = 1,
    HASH_LENGTH = 16,
};

static char *state_path(const char *folder, const char *name)
{
    g_autofree char *state = ck_user_state_dir();
    return g_build_filename(state, folder, name, NULL);
}

/* A home is often shared between machines, and a machine can have several engines. */
static char *hash_for_engine(const CkSpec *spec, const char *subject)
{
    const char *const identity[] = {
        g_get_host_name(),
        spec->engine_command,
        g_getenv("DOCKER_HOST"),
        g_getenv("DOCKER_CONTEXT"),
        g_getenv("CONTAINER_HOST"),
        g_getenv("CONTAINER_CONNECTION"),
        subject,
    };
    return ck_text_hash(identity, G_N_ELEMENTS(identity), HASH_LENGTH);
}

bool ck_state_make_dir(const char *path, GError **error)
{
    return ck_dry_run() || (g_mkdir_with_parents(path, 0700) == 0 && chmod(path, 0700) == 0) ||
           ck_fail_errno(error, "cannot make the folder %s", path);
}

char *ck_state_path(const char *folder)
{
    g_autofree char *path = state_path(folder, NULL);
    return ck_path_resolve(path, NULL);
}

char *ck_state_new_dir(const CkSpec *spec, const char *name, GError **error)
{
    g_autofree char *parent = ck_state_path("containers");
    if (!ck_state_make_dir(parent, error))
        return NULL;
    g_autofree char *hash = hash_for_engine(spec, name);
    g_autoptr(GPtrArray) names = ck_dir_list(parent, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *old = g_build_filename(parent, names->pdata[i], NULL);
        if (g_str_has_prefix(names->pdata[i], hash) && !ck_state_is_listening(old))
            ck_state_remove(old);
    }
    return g_strdup_printf("%s/%s-%08x", parent, hash, g_random_int());
}

char *ck_state_env_file_prefix(const CkSpec *spec)
{
    g_autofree char *dir = ck_state_path("variables");
    /* The storage tells a rootless engine from root's, where only a context chooses. */
    g_autofree char *whose = g_strjoin("\n", ck_user_name(), spec->engine->storage_dir, NULL);
    g_autofree char *hash = hash_for_engine(spec, whose);
    return g_strdup_printf("%s/%.8s", dir, hash);
}

char *ck_state_new_env_file(const CkSpec *spec)
{
    g_autofree char *prefix = ck_state_env_file_prefix(spec);
    return g_strdup_printf("%s%08x", prefix, g_random_int());
}

char *ck_state_gpu_locks(void)
{
    g_autofree char *dir = ck_gpu_lock_dir();
    return ck_path_resolve(dir, NULL);
}

bool ck_state_prepare(const char *state_dir, const char *home_dir, GError **error)
{
    g_autofree char *run_dir = g_build_filename(state_dir, "run", NULL);
    g_autofree char *locks = ck_state_gpu_locks();
    const char *const dirs[] = {state_dir, run_dir, home_dir, locks};
    for (size_t i = 0; i < G_N_ELEMENTS(dirs); i++)
        if (!ck_state_make_dir(dirs[i], error))
            return false;
    /* Left to the engine, the place to mount the locks on would be root's. */
    g_autofree char *point =
        g_build_filename(home_dir, ck_path_below(CK_GPU_LOCKS_INSIDE, CK_INSIDE_HOME), NULL);
    if (!ck_dry_run())
        mkdir(point, 0700);
    return true;
}

void ck_state_remove(const char *state_dir)
{
    /* The path may be the engine's, of a container that only looks like ours. */
    if (ck_dry_run() || !g_pattern_match_simple("*/containers/????????????????"
                                                "-????????",
                                                state_dir))
        return;
    ck_remove_tree(state_dir, NULL);
    ck_state_forget_routes();
}

bool ck_state_lock(const CkSpec *spec, CkFd *lock, GError **error)
{
    g_autofree char *hash = hash_for_engine(spec, NULL);
    g_autofree char *dir = state_path("locks", NULL);
    g_autofree char *path = g_build_filename(dir, hash, NULL);
    return ck_state_make_dir(dir, error) &&
           ck_lock_take(path, "Waiting for another ck, which is starting or removing a container",
                        lock, error);
}

static char *route_path(const CkSpec *spec)
{
    const char *const question[] = {ck_user_name(), spec->name, spec->preferred, spec->root,
                                    spec->git ? spec->git->branch : NULL};
    g_autofree char *subject = ck_text_hash(question, spec->name ? 2 : 5, HASH_LENGTH);
    g_autofree char *hash = hash_for_engine(spec, subject);
    return state_path("routes", hash);
}

CkContainer *ck_state_recall(const CkSpec *spec)
{
    g_autofree char *path = route_path(spec);
    g_autoptr(CkJson) route = ck_json_load_stored(path, ROUTE_FORMAT, NULL);
    return route ? ck_container_from_json(route) : NULL;
}

/* A route only saves time, so failing to write one is no error. */
void ck_state_remember(const CkSpec *spec, const CkContainer *container)
{
    g_autofree char *dir = state_path("routes", NULL);
    g_autofree char *path = route_path(spec);
    g_autoptr(CkJson) route = ck_json_new_stored(ROUTE_FORMAT);
    ck_container_to_json(container, route);
    if (ck_state_make_dir(dir, NULL))
        ck_json_save(route, path, NULL);
}

void ck_state_forget_routes(void)
{
    g_autofree char *dir = state_path("routes", NULL);
    if (!ck_dry_run())
        ck_remove_tree(dir, NULL);
}

int ck_state_connect(const char *state_dir)
{
    /* Through the folder's descriptor, since a socket's address holds only 107 bytes. */
    g_autofree char *run_dir = g_build_filename(state_dir, "run", NULL);
    g_auto(CkFd) dir = open(run_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_auto(CkFd) connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" CK_SOCKET_NAME, dir);
    if (dir < 0 || connection < 0 ||
        connect(connection, (const struct sockaddr *)&address, sizeof address) != 0)
        return -1;
    return ck_fd_steal(&connection);
}

bool ck_state_is_listening(const char *state_dir)
{
    g_auto(CkFd) connection = ck_state_connect(state_dir);
    return connection >= 0;
}
