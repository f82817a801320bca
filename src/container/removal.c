#include "container/removal.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/message.h"
#include "base/text.h"
#include "container/env_file.h"
#include "container/home.h"
#include "container/inventory.h"
#include "container/naming.h"
#include "container/replaced.h"
#include "container/state.h"

/* A fork of the supervisor, or a `ck serve`, serves each connection, and can outlive the client.
 * While it ends, it is listed by its name alone. */
static bool is_at_work(const char *process)
{
    return !strstr(process, "<defunct>") && !strstr(process, "/ck supervise -- ") &&
           !strstr(process, "/ck serve -- ") && !strstr(process, " [ck]");
}

bool ck_removal_check_idle(const CkEngine *engine, const CkContainer *container, GError **error)
{
    if (!container->running && !g_str_equal(container->state, "paused"))
        return true;
    g_autoptr(CkProc) top = ck_engine_command(engine, CK_ENGINE_QUERY, "top", container->id, NULL);
    g_autofree char *listing = ck_proc_capture(top, NULL);
    g_auto(GStrv) lines = ck_split_list(listing ? listing : "", "\n");
    if (g_strv_length(lines) < 2)
        return ck_fail(error, CK_ERROR_FAILED, "%s does not say whether commands run in %s",
                       engine->program, container->name);
    guint processes = 0;
    for (size_t i = 1; lines[i]; i++)
        processes += is_at_work(lines[i]);
    /* In any other container, one process only keeps it alive. */
    if (processes > (container->maker == CK_MADE_BY_CK ? 0 : 1))
        return ck_fail(error, CK_ERROR_FAILED, "commands still run in %s", container->name);
    return true;
}

void ck_removal_warn_if_busy(const CkEngine *engine, const CkContainer *container)
{
    g_autoptr(GError) busy = NULL;
    if (!ck_removal_check_idle(engine, container, &busy))
        ck_warn("%s; they are killed with it", busy->message);
}

bool ck_removal_check_allowed(const CkContainer *container, GError **error)
{
    if (container->maker == CK_MADE_BY_OTHERS)
        return ck_fail(error, CK_ERROR_FAILED,
                       "container %s was made neither by ck nor by its scripts, so it stays\n"
                       "The engine's own 'rm --force' removes it.",
                       container->name);
    return ck_container_check_owner(container, error);
}

static const char *handle(const CkContainer *container)
{
    return ck_dry_run() ? container->name : container->id;
}

void ck_removal_kill(const CkEngine *engine, const CkContainer *container)
{
    g_autoptr(CkProc) kill =
        ck_engine_command(engine, CK_ENGINE_ACTION, "kill", handle(container), NULL);
    if (container->running)
        ck_proc_run_quietly(kill, NULL);
}

/* Another ck may have been quicker; or the engine itself, for a container made with --rm. */
static bool vanishes(const CkEngine *engine, const CkContainer *container)
{
    for (int checks = 0; checks < 40; checks++, g_usleep(G_USEC_PER_SEC / 4)) {
        g_autoptr(CkContainer) now = NULL;
        if (!ck_inventory_find_id(engine, container->id, &now, NULL))
            return false;
        if (!now)
            return true;
        if (!g_str_equal(now->state, "removing") && !g_str_equal(now->state, "stopping"))
            return false;
    }
    return false;
}

bool ck_removal_remove(const CkEngine *engine, const CkContainer *container, GError **error)
{
    if (!ck_removal_check_allowed(container, error) || !ck_home_hand_down(container, error))
        return false;
    /* The scripts' `tail` ignores SIGTERM, and Podman would wait ten seconds for it. */
    if (container->maker == CK_MADE_BY_SCRIPTS)
        ck_removal_kill(engine, container);
    g_autoptr(CkProc) remove =
        ck_engine_command(engine, CK_ENGINE_ACTION, "rm", "--force", handle(container), NULL);
    g_autoptr(GError) failure = NULL;
    if (!ck_proc_run_quietly(remove, &failure) &&
        (remove->timed_out || !vanishes(engine, container))) {
        g_propagate_prefixed_error(error, g_steal_pointer(&failure),
                                   "cannot remove container %s: ", container->name);
        return false;
    }
    ck_replaced_forget(container);
    ck_env_file_remove(container->env_file);
    if (container->state_dir)
        ck_state_remove(container->state_dir);
    return true;
}

static bool is_in_use(const GPtrArray *containers, const char *env_file)
{
    for (guint i = 0; i < containers->len; i++)
        if (g_strcmp0(((const CkContainer *)containers->pdata[i])->env_file, env_file) == 0)
            return true;
    return false;
}

void ck_removal_sweep_env_files(const CkSpec *spec)
{
    g_autofree char *dir = ck_state_path("variables");
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    /* Engines on other machines cannot be told apart. */
    if (!names || names->len == 0 || !ck_engine_probe(spec->engine, NULL) || spec->engine->remote)
        return;
    g_autofree char *prefix = ck_state_env_file_prefix(spec);
    g_autoptr(GPtrArray) containers = ck_inventory_list(spec->engine, NULL, NULL);
    for (guint i = 0; containers && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        if (g_str_has_prefix(path, prefix) && !is_in_use(containers, path))
            ck_env_file_remove(path);
    }
}

static bool rename_to(const CkEngine *engine, const CkContainer *container, const char *name,
                      GError **error)
{
    g_autoptr(CkProc) rename =
        ck_engine_command(engine, CK_ENGINE_ACTION, "rename", handle(container), name, NULL);
    return ck_proc_run_quietly(rename, error);
}

bool ck_removal_set_aside(const CkEngine *engine, const CkContainer *container, GError **error)
{
    g_autofree char *aside = g_strconcat(CK_ASIDE_PREFIX, container->name, NULL);
    g_autoptr(GError) failure = NULL;
    if (rename_to(engine, container, aside, &failure))
        return true;
    /* A Docker without a bridge cannot rename a container that runs for the second time. */
    if (ck_regex_matches("sandbox \\w+ not found", failure->message) &&
        !ck_options_engine_value(container->options, "--rm")) {
        ck_removal_kill(engine, container);
        return rename_to(engine, container, aside, error);
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool has_ever_started(const CkContainer *container)
{
    static const char *const unstarted[] = {"created", "configured", "initialized", NULL};
    return !g_strv_contains(unstarted, container->state);
}

static bool leave_one(const CkEngine *engine, const char *name, bool keep_old, bool *changed,
                      GError **error)
{
    g_autofree char *aside = g_strconcat(CK_ASIDE_PREFIX, name, NULL);
    g_autoptr(CkContainer) old = NULL;
    if (!ck_inventory_find(engine, aside, &old, error))
        return false;
    *changed = old && ck_removal_check_allowed(old, NULL);
    if (!*changed)
        return true;
    g_autoptr(CkContainer) successor = NULL;
    if (!ck_inventory_find(engine, name, &successor, error))
        return false;
    /* While the name was free, another checkout may have taken it. */
    if (successor && g_strcmp0(successor->checkout, old->checkout) != 0)
        return true;
    if (successor && !keep_old && has_ever_started(successor))
        return ck_removal_remove(engine, old, error);
    if (successor && !ck_removal_remove(engine, successor, error))
        return false;
    return rename_to(engine, old, name, error);
}

bool ck_removal_put_back(const CkEngine *engine, const char *name, GError **error)
{
    bool changed = false;
    return leave_one(engine, name, true, &changed, error);
}

bool ck_removal_settle(const CkEngine *engine, const char *name, GError **error)
{
    bool changed = false;
    return leave_one(engine, name, false, &changed, error);
}

static bool look_up_anew(CkSpec *spec, CkContainer **container, char **name, GError **error)
{
    g_clear_pointer(container, ck_container_free);
    g_clear_pointer(name, g_free);
    return ck_inventory_look_up(spec, container, name, error);
}

bool ck_removal_lock_and_look_up(CkSpec *spec, CkFd *lock, CkContainer **container, char **name,
                                 GError **error)
{
    if (*lock < 0 && !ck_state_lock(spec, lock, error))
        return false;
    bool changed = false;
    if (!look_up_anew(spec, container, name, error) ||
        !leave_one(spec->engine, *name, false, &changed, error))
        return false;
    return !changed || look_up_anew(spec, container, name, error);
}
