#include "container/recreate.h"

#include "base/dry_run.h"
#include "base/signals.h"
#include "base/text.h"
#include "container/create.h"
#include "container/inventory.h"
#include "container/lifecycle.h"
#include "container/naming.h"
#include "container/removal.h"
#include "container/state.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static bool check_replaceable(const CkSpec *spec, const CkContainer *old, GError **error)
{
    if (!ck_removal_check_allowed(old, error))
        return false;
    if (g_strcmp0(old->checkout, spec->root) != 0)
        return ck_fail(error, CK_ERROR_FAILED,
                       "container %s is for the checkout %s\nRun this there.", old->name,
                       old->checkout);
    return true;
}

/* The old one runs on until the new one works, unless it holds a port or an address that the new
 * one needs. Even then it does if it was made with --rm, which would remove it as it stops. */
static bool must_stop_first(const CkSpec *spec, const CkContainer *old)
{
    static const char *const exclusive[] = {"-p", "--publish", "--ip", "--ip6", "--mac-address"};
    if (ck_options_engine_value(old->options, "--rm"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(exclusive); i++)
        if (ck_options_engine_value(spec->options, exclusive[i]))
            return true;
    return false;
}

static bool make_successor(CkSpec *spec, const CkContainer *old, GError **error)
{
    if (!ck_removal_set_aside(spec->engine, old, error))
        return false;
    if (must_stop_first(spec, old))
        ck_removal_kill(spec->engine, old);
    if (!ck_create_container(spec, old->name, error))
        return false;
    g_autoptr(CkContainer) made = NULL;
    return ck_dry_run() || ck_lifecycle_await(spec, old->name, &made, error);
}

static bool remove_old(const CkEngine *engine, const CkContainer *old, GError **error)
{
    g_autofree char *name = g_strconcat(CK_ASIDE_PREFIX, old->name, NULL);
    CkContainer aside = *old;
    aside.name = name;
    if (ck_removal_remove(engine, &aside, NULL) || ck_removal_settle(engine, old->name, error))
        return true;
    ck_error_hint(error, "The new container runs. The next 'ck start' tries again.");
    return false;
}

static void keep_old(const CkEngine *engine, const CkContainer *old, GError **error)
{
    /* An engine goes on making a container after its command was interrupted. */
    bool back = false;
    for (int tries = 0; tries < 3 && !back; tries++)
        back = ck_removal_put_back(engine, old->name, NULL);
    ck_error_hint(error, "The old container is kept, as %s%s.", back ? "" : CK_ASIDE_PREFIX,
                  old->name);
}

/* A forked copy of ck that leaves one container should ck be killed. It shares ck's lock. */
typedef struct {
    pid_t pid;
    CkFd lifeline;
} Guard;

G_GNUC_NORETURN static void stand_guard(const CkEngine *engine, const char *name, int lifeline)
{
    setsid();
    char byte = 0;
    TEMP_FAILURE_RETRY(read(lifeline, &byte, 1));
    /* The engine may still be at what ck last asked of it. */
    const gint64 deadline = g_get_monotonic_time() + CK_ENGINE_QUERY * G_TIME_SPAN_SECOND;
    do
        g_usleep(G_USEC_PER_SEC / 4);
    while (!ck_removal_settle(engine, name, NULL) && g_get_monotonic_time() < deadline);
    _exit(0);
}

static Guard post_guard(const CkEngine *engine, const char *name)
{
    int ends[2];
    if (ck_dry_run() || pipe2(ends, O_CLOEXEC) != 0)
        return (Guard){-1, -1};
    fflush(stdout);
    const pid_t pid = fork();
    if (pid == 0) {
        close(ends[1]);
        stand_guard(engine, name, ends[0]);
    }
    close(ends[0]);
    return (Guard){pid, ends[1]};
}

static void dismiss_guard(Guard *guard)
{
    if (guard->pid > 0 && kill(guard->pid, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(guard->pid, NULL, 0));
    ck_fd_close(&guard->lifeline);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Guard, dismiss_guard)

static bool replace(CkSpec *spec, const CkContainer *old, GError **error)
{
    ck_removal_warn_if_busy(spec->engine, old);
    g_auto(Guard) guard = post_guard(spec->engine, old->name);
    ck_signals_hold();
    bool replaced = make_successor(spec, old, error);
    spec->engine->cleaning_up = true;
    if (replaced)
        replaced = remove_old(spec->engine, old, error);
    else
        keep_old(spec->engine, old, error);
    spec->engine->cleaning_up = false;
    ck_signals_release();
    return replaced && ck_signals_check(error);
}

bool ck_recreate(CkSpec *spec, const CkContainer *old, GError **error)
{
    if (!check_replaceable(spec, old, error))
        return false;
    /* A branch's container stays the branch's, though it was asked for by name. */
    if (old->maker == CK_MADE_BY_CK && !old->named && !g_strcmp0(old->branch, spec->git->branch))
        spec->name = NULL;
    g_autoptr(GPtrArray) given = ck_strings_new();
    for (guint i = 0; i < spec->options->len; i++)
        g_ptr_array_add(given, g_strdup(spec->options->pdata[i]));
    if (!ck_spec_inherit(spec, old, error) || !ck_create_prepare(spec, old->name, error))
        return false;

    g_auto(CkFd) lock = -1;
    g_autoptr(CkContainer) now = NULL;
    if (!ck_state_lock(spec, &lock, error) || !ck_removal_settle(spec->engine, old->name, error) ||
        !ck_inventory_find(spec->engine, old->name, &now, error))
        return false;
    if (!now)
        return true; /* The caller's next step makes one. */
    if (!check_replaceable(spec, now, error))
        return false;
    g_ptr_array_unref(spec->options);
    spec->options = g_steal_pointer(&given);
    return ck_spec_inherit(spec, now, error) && replace(spec, now, error);
}
