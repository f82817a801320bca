#include "container/lifecycle.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "container/create.h"
#include "container/inventory.h"
#include "container/layout.h"
#include "container/mounts.h"
#include "container/naming.h"
#include "container/protocol.h"
#include "container/removal.h"
#include "container/replaced.h"
#include "container/state.h"
#include "container/tools.h"

#include <unistd.h>

/* In the state folder of a container whose socket does not reach the host, as under gVisor. */
#define NO_SOCKET_MARK "no-socket"

enum {
    SOCKET_POLL_US = 2000,
    POLLS_PER_ENGINE_CHECK = 500,
    MOST_ENGINE_CHECKS = 20,
};

bool ck_lifecycle_check_usable(const CkSpec *spec, const CkContainer *container, GError **error)
{
    if (!ck_container_check_owner(container, error))
        return false;
    if (container->format > CK_CONTAINER_FORMAT)
        return ck_fail(error, CK_ERROR_FORMAT, "a newer ck made container %s\nUpgrade ck.",
                       container->name);
    if (spec->name_from_project && !ck_spec_check_checkout(spec, container, error))
        return false;
    g_autofree char *inside = spec->root ? ck_container_inside_path(container, spec->root) : NULL;
    if (container->maker == CK_MADE_BY_OTHERS && !inside)
        return ck_fail(error, CK_ERROR_FAILED,
                       "container %s is not one of ck's, and does not mount this checkout\n"
                       "Choose another name.",
                       container->name);
    /* On another machine it has a copy of them. */
    return !container->state_dir || ck_spec_check_variables(spec, container, error);
}

static bool is_ready(const CkContainer *container)
{
    return container && container->running &&
           (!container->state_dir || ck_state_is_listening(container->state_dir) ||
            ck_dir_has(container->state_dir, NO_SOCKET_MARK));
}

static const char *replaced_folder(const CkSpec *spec, const CkContainer *container)
{
    g_auto(CkFd) supervisor = container && container->running && container->state_dir
                                  ? ck_state_connect(container->state_dir)
                                  : -1;
    return supervisor >= 0 ? ck_replaced_find(spec, container, supervisor) : NULL;
}

/* The folders that it mounts must be there before it starts. */
static bool restore_state(const CkSpec *spec, const CkContainer *container, GError **error)
{
    const char *workspace = ck_container_mounted_at(container, CK_WORKSPACE);
    if (container->maker == CK_MADE_BY_CK && ck_is_dir(container->checkout))
        ck_mounts_make_points(container->options, container->checkout,
                              g_strcmp0(workspace, container->checkout) == 0);
    for (guint i = 0; container->state_dir && i < container->mounts->len; i++)
        if (!g_strcmp0(g_array_index(container->mounts, CkMount, i).host, spec->build_dir) &&
            !ck_dir_make(spec->build_dir, error))
            return false;
    for (guint i = 0; container->state_dir && i < container->mounts->len; i++) {
        const CkMount *mount = &g_array_index(container->mounts, CkMount, i);
        if (g_str_equal(mount->inside, CK_INSIDE_HOME))
            return ck_state_prepare(container->state_dir, mount->host, error) &&
                   ck_tools_refresh(spec, container->state_dir, error);
    }
    return true;
}

static bool start_again(const CkSpec *spec, const CkContainer *container, GError **error)
{
    const char *verb = g_str_equal(container->state, "paused") ? "unpause"
                       : container->running                    ? "restart"
                                                               : "start";
    ck_note("Starting container %s", container->name);
    g_autoptr(CkProc) start = ck_engine_command(spec->engine, CK_ENGINE_ACTION, verb, NULL);
    /* The scripts' `tail` ignores SIGTERM. */
    if (container->running && container->maker == CK_MADE_BY_SCRIPTS)
        ck_proc_add(start, "-t", "0", NULL);
    ck_proc_add(start, container->name, NULL);
    if (ck_proc_run_quietly(start, error))
        return true;
    g_autofree char *cure = ck_spec_recreate_command(spec, container, NULL);
    g_prefix_error(error, "cannot start container %s: ", container->name);
    ck_error_hint(error, "To recreate it: %s", cure);
    return false;
}

static void keep_line(const char *line, void *lines)
{
    g_string_append_printf(lines, "\n%s", line);
}

static bool fail_as_exited(const CkEngine *engine, const char *name, GError **error)
{
    g_autoptr(GString) said = g_string_new(NULL);
    g_autoptr(CkProc) logs =
        ck_engine_command(engine, CK_ENGINE_QUERY, "logs", "--tail=10", name, NULL);
    ck_proc_run_lines(logs, keep_line, said, NULL);
    return ck_fail(error, CK_ERROR_FAILED, "container %s exited as soon as it started%s", name,
                   said->str);
}

/* The supervisor says hello once the image's ENTRYPOINT has run, with what went wrong. */
static bool await_hello(const CkContainer *container, int supervisor, GError **error)
{
    g_auto(CkChannel) channel = ck_channel_new(supervisor, supervisor);
    CkFrame hello;
    if (!ck_channel_wait(&channel, CK_ENGINE_ACTION * 1000, &hello))
        return ck_signals_check(error) &&
               ck_fail(error, CK_ERROR_FAILED, "container %s does not answer", container->name);
    g_autofree char *text = g_strndup(hello.payload, hello.length);
    g_autofree char *aimed = ck_naming_aim_advice(text, container->named ? container->name : NULL);
    g_auto(GStrv) warnings = ck_split_list(aimed, CK_HELLO_SEPARATOR);
    for (size_t i = 0; warnings[i]; i++)
        ck_warn("%s", warnings[i]);
    return true;
}

static bool finish_start(const CkContainer *container, const char *earlier_start, GError **error)
{
    g_auto(CkFd) supervisor = container->state_dir ? ck_state_connect(container->state_dir) : -1;
    /* One that was only unpaused has its mounts as before. */
    if (g_strcmp0(earlier_start, container->started) != 0)
        ck_replaced_note_start(container, supervisor);
    return supervisor < 0 || await_hello(container, supervisor, error);
}

bool ck_lifecycle_await(const CkSpec *spec, const char *name, CkContainer **container,
                        GError **error)
{
    g_autofree char *earlier_start = *container ? g_strdup((*container)->started) : NULL;
    for (int check = 0; check < MOST_ENGINE_CHECKS; check++) {
        g_clear_pointer(container, ck_container_free);
        if (!ck_inventory_find(spec->engine, name, container, error))
            return false;
        if (!*container || !(*container)->running)
            return fail_as_exited(spec->engine, name, error);
        for (int poll = 0; poll < POLLS_PER_ENGINE_CHECK; poll++, g_usleep(SOCKET_POLL_US))
            if (is_ready(*container))
                return finish_start(*container, earlier_start, error);
    }
    ck_warn("container %s does not answer on its socket; using the engine's slower exec", name);
    g_autofree char *mark = g_build_filename((*container)->state_dir, NO_SOCKET_MARK, NULL);
    return ck_file_write(mark, "", 0, error) && finish_start(*container, earlier_start, error);
}

static bool look_up_usable(CkSpec *spec, CkContainer **container, char **name, GError **error)
{
    g_clear_pointer(container, ck_container_free);
    g_clear_pointer(name, g_free);
    return ck_inventory_look_up(spec, container, name, error) &&
           (!*container || ck_lifecycle_check_usable(spec, *container, error));
}

static bool lock_and_look_up(CkSpec *spec, CkFd *lock, CkContainer **container, char **name,
                             GError **error)
{
    if (!ck_removal_lock_and_look_up(spec, lock, container, name, error))
        return false;
    return !*container || ck_lifecycle_check_usable(spec, *container, error);
}

/* A switch of branch must not cost the image, mounts and GPUs that the user chose. */
static bool follow_siblings(CkSpec *spec, GError **error)
{
    g_autoptr(GPtrArray) all = ck_inventory_list(spec->engine, NULL, error);
    const CkContainer *newest = NULL;
    for (guint i = 0; all && i < all->len; i++) {
        const CkContainer *other = all->pdata[i];
        if (other->maker == CK_MADE_BY_CK && !other->named &&
            g_str_equal(other->checkout, spec->root) &&
            (!newest || strcmp(other->created, newest->created) > 0))
            newest = other;
    }
    if (!newest)
        return all != NULL;
    ck_note("Taking the options of %s, this checkout's newest container", newest->name);
    return ck_spec_inherit(spec, newest, error);
}

/* A ck that shares no lock with us may make the same container at the same moment. */
static bool create_or_join(CkSpec *spec, CkContainer **container, char **name, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (ck_create_container(spec, *name, &failure))
        return true;
    for (int tries = 0; tries < 20 && strstr(failure->message, "already in use"); tries++) {
        g_usleep(G_USEC_PER_SEC / 4);
        if (!look_up_usable(spec, container, name, error))
            return false;
        if (*container && (*container)->running)
            return true;
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool bring_up(CkSpec *spec, CkContainer **container, char **name, GError **error)
{
    g_auto(CkFd) lock = -1;
    if (!lock_and_look_up(spec, &lock, container, name, error))
        return false;
    if (!*container) {
        if (spec->on_demand && !spec->name && !follow_siblings(spec, error))
            return false;
        /* A pull takes minutes, in which other containers must be able to start. */
        ck_fd_close(&lock);
        if (!ck_create_prepare(spec, *name, error) ||
            !lock_and_look_up(spec, &lock, container, name, error))
            return false;
    }
    if (is_ready(*container))
        return true;
    if (*container && !restore_state(spec, *container, error))
        return false;
    /* A restart would end what runs in it. If it only lost its socket, the engine's exec does. */
    if (*container && (*container)->running &&
        !ck_removal_check_idle(spec->engine, *container, NULL))
        return true;
    if (*container && !start_again(spec, *container, error))
        return false;
    if (!*container && !create_or_join(spec, container, name, error))
        return false;
    return ck_dry_run() || ck_lifecycle_await(spec, *name, container, error);
}

static bool check_restartable(const CkSpec *spec, const CkContainer *container,
                              const char *replaced, GError **error)
{
    if (container->maker == CK_MADE_BY_OTHERS)
        return ck_fail(error, CK_ERROR_FAILED,
                       "%s was replaced, and container %s shows the old one\n"
                       "To restart it: %s restart %s",
                       replaced, container->name, spec->engine->program, container->name);
    if (ck_removal_check_idle(spec->engine, container, NULL))
        return true;
    ck_error_set(error, CK_ERROR_FAILED,
                 "%s was replaced, and commands still run in container %s, which shows the old "
                 "one\nWait for them, or kill them with: %s restart %s",
                 replaced, container->name, spec->engine->program, container->name);
    if (ck_is_file(replaced))
        ck_error_hint(error, "Many editors replace a file to save it. To need no restart for that, "
                             "mount its folder instead.");
    return false;
}

bool ck_lifecycle_remount(const CkSpec *spec, CkContainer **container, const char *replaced,
                          GError **error)
{
    g_auto(CkFd) lock = -1;
    g_autoptr(CkContainer) now = NULL;
    g_autofree char *name = g_strdup((*container)->name);
    if (!ck_state_lock(spec, &lock, error) || !ck_inventory_find(spec->engine, name, &now, error))
        return false;
    if (!now)
        return ck_fail(error, CK_ERROR_FAILED, "container %s has just been removed", name);
    /* Another ck may have been quicker. */
    if (g_str_equal(now->started, (*container)->started)) {
        if (!check_restartable(spec, now, replaced, error) || !restore_state(spec, now, error))
            return false;
        ck_note("%s was replaced since container %s started", replaced, name);
        if (!start_again(spec, now, error))
            return false;
    }
    return ck_dry_run() || ck_lifecycle_await(spec, name, container, error);
}

bool ck_lifecycle_ensure(CkSpec *spec, CkContainer **container, char **name, GError **error)
{
    g_autofree char *found_name = NULL;
    const bool ready = look_up_usable(spec, container, &found_name, error) &&
                       (is_ready(*container) || bring_up(spec, container, &found_name, error));
    if (name)
        *name = g_steal_pointer(&found_name);
    const char *replaced = ready ? replaced_folder(spec, *container) : NULL;
    return replaced ? ck_lifecycle_remount(spec, container, replaced, error) : ready;
}
