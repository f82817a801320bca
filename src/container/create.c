#include "container/create.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/user.h"
#include "container/bind.h"
#include "container/devices.h"
#include "container/inventory.h"
#include "container/layout.h"
#include "container/mounts.h"
#include "container/naming.h"
#include "container/state.h"
#include "container/tools.h"
#include "host/sysroot.h"
#include "project/git.h"

#include <sys/stat.h>
#include <unistd.h>

/* `*chosen` stays NULL for all. */
static bool choose_gpus(const CkSpec *spec, const CkGpus *gpus, GPtrArray **chosen, GError **error)
{
    const char *list = ck_options_value(spec->options, "gpus");
    if (!list || g_str_equal(list, "all"))
        return true;
    *chosen = g_str_equal(list, "none") ? g_ptr_array_new() : ck_gpus_select(gpus, list, error);
    return *chosen != NULL;
}

static bool pull_if_absent(const CkSpec *spec, GError **error)
{
    const char *image = ck_options_image(spec->options);
    g_autofree char *id = ck_engine_image_id(spec->engine, image);
    if (id)
        return true;
    ck_note("The image %s is not on this machine; pulling it", image);
    g_autoptr(CkProc) pull = ck_proc_new(spec->engine->program, "pull", image, NULL);
    pull->fds[1] = STDERR_FILENO;
    if (ck_proc_run(pull, error))
        return true;
    g_prefix_error(error, "cannot get the image %s: ", image);
    ck_error_hint(error, "Name another with 'ck start --image IMAGE' or CK_DOCKER_IMAGE.");
    return false;
}

bool ck_create_check(CkSpec *spec, GError **error)
{
    if (*ck_options_image(spec->options) == '-')
        return ck_fail(error, CK_ERROR_FAILED, "'%s' is no image's name",
                       ck_options_image(spec->options));
    g_autoptr(GPtrArray) mounts = ck_options_values(spec->options, "mount");
    for (guint i = 0; i < mounts->len; i++) {
        g_autofree char *mount = ck_bind_normalise(mounts->pdata[i], error);
        if (!mount)
            return false;
    }
    g_autoptr(CkGpus) gpus =
        ck_options_value(spec->options, "gpus") ? ck_gpus_discover(CK_GPUS_THOROUGH) : NULL;
    g_autoptr(GPtrArray) chosen = NULL;
    g_autofree char *program = ck_tools_copied_program(spec, error);
    if (!program || !choose_gpus(spec, gpus, &chosen, error))
        return false;
    return ck_engine_probe(spec->engine, error) && pull_if_absent(spec, error);
}

static void add_label(CkProc *run, const char *name, const char *value)
{
    ck_proc_addf(run, "--label=%s=%s", name, value ? value : "");
}

static void add_identity(const CkSpec *spec, const char *name, CkProc *run)
{
    g_autoptr(GPtrArray) options = g_ptr_array_new();
    if (!ck_options_value(spec->options, "image"))
        g_ptr_array_add(options, (gpointer)("--image=" CK_DEFAULT_IMAGE));
    g_ptr_array_extend(options, spec->options, NULL, NULL);
    g_autofree char *line = ck_shell_join(options);
    g_autofree char *uid = g_strdup_printf("%u", getuid());
    ck_proc_add(run, "--name", name, NULL);
    add_label(run, CK_LABEL_FORMAT, G_STRINGIFY(CK_CONTAINER_FORMAT));
    add_label(run, CK_LABEL_NAME, name);
    add_label(run, CK_LABEL_OWNER, ck_user_name());
    add_label(run, CK_LABEL_OWNER_UID, uid);
    add_label(run, CK_LABEL_CHECKOUT, spec->root);
    add_label(run, CK_LABEL_BRANCH, spec->git->branch);
    add_label(run, CK_LABEL_NAMED, spec->name ? "yes" : "no");
    add_label(run, CK_LABEL_OPTIONS, line);
}

static bool add_gpus(const CkSpec *spec, CkProc *run, GError **error)
{
    ck_devices_add_basics(run);
    if (spec->engine->remote) {
        ck_warn("the engine runs on another machine, whose GPUs ck cannot see\n"
                "Pass them with, for example: --engine-arg=--device=/dev/kfd "
                "--engine-arg=--device=/dev/dri");
        add_label(run, CK_LABEL_GPUS, NULL);
        return true;
    }
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_THOROUGH);
    g_autoptr(GPtrArray) chosen = NULL;
    if (!choose_gpus(spec, gpus, &chosen, error))
        return false;
    if (!chosen && gpus->all->len == 0 && !ck_sysroot_exists("/dev/kfd") &&
        !ck_sysroot_exists("/dev/dxg"))
        ck_note("No GPU on this machine: the container can compile, but not run GPU programs");
    ck_devices_add(spec->engine, gpus, chosen, run);
    g_autoptr(GPtrArray) numbering = ck_devices_numbering(spec->engine, gpus, chosen);
    g_autofree char *line = ck_shell_join(numbering);
    add_label(run, CK_LABEL_GPUS, line);
    return true;
}

static void add_git_settings(const CkSpec *spec, CkProc *run)
{
    /* The host's other work trees are invisible inside, and `git gc` would take them for gone. */
    ck_proc_add(run, "--env=GIT_CONFIG_COUNT=2", "--env=GIT_CONFIG_KEY_0=gc.worktreePruneExpire",
                "--env=GIT_CONFIG_VALUE_0=never", "--env=GIT_CONFIG_KEY_1=safe.directory",
                "--env=GIT_CONFIG_VALUE_1=*", NULL);
    /* A checkout shared by a team is often writable through its group alone. */
    struct stat info;
    if (!spec->engine->rootless && stat(spec->root, &info) == 0 && info.st_gid != getgid() &&
        group_member(info.st_gid))
        ck_proc_addf(run, "--group-add=%u", info.st_gid);
}

/* So that commits made inside carry the user's name. Nothing else is copied: the rest of a git
 * configuration may hold credentials, or name programs that the image lacks. */
static void copy_git_identity(const char *home)
{
    static const char *const keys[] = {"user.name", "user.email"};
    g_autofree char *config = g_build_filename(home, ".gitconfig", NULL);
    const bool wanted = !ck_dry_run() && !ck_is_file(config);
    for (size_t i = 0; wanted && i < G_N_ELEMENTS(keys); i++) {
        g_autoptr(CkProc) get =
            ck_git_command(".", "config", "--global", "--includes", keys[i], NULL);
        g_autofree char *value = ck_proc_capture(get, NULL);
        if (!value)
            return;
        g_autoptr(CkProc) set =
            ck_git_command(".", "config", "--file", config, keys[i], g_strchomp(value), NULL);
        ck_proc_run_quietly(set, NULL);
    }
}

static bool add_state(const CkSpec *spec, const char *state_dir, CkProc *run, GError **error)
{
    g_autofree char *home = ck_state_home_dir();
    g_autofree char *tools = g_build_filename(state_dir, "bin", NULL);
    g_autofree char *sockets = g_build_filename(state_dir, "run", NULL);
    ck_engine_add_bind(run, tools, CK_INSIDE_TOOLS, true);
    ck_engine_add_bind(run, sockets, CK_INSIDE_RUN, false);
    ck_engine_add_bind(run, home, CK_INSIDE_HOME, false);
    if (!ck_state_prepare(state_dir, home, error) || !ck_tools_refresh(spec, state_dir, error))
        return false;
    copy_git_identity(home);
    return true;
}

static void add_user_options(const CkSpec *spec, CkProc *run)
{
    const char *network = ck_options_value(spec->options, "network");
    if (network)
        ck_proc_addf(run, "--network=%s", network);
    g_autoptr(GPtrArray) variables = ck_options_values(spec->options, "env");
    for (guint i = 0; i < variables->len; i++)
        ck_proc_addf(run, "--env=%s", (const char *)variables->pdata[i]);
    g_autoptr(GPtrArray) arguments = ck_options_values(spec->options, "engine-arg");
    ck_proc_add_all(run, arguments);
}

void ck_create_add_account(CkProc *proc, uid_t uid, gid_t gid)
{
    ck_proc_addf(proc, "%u", uid);
    ck_proc_addf(proc, "%u", gid);
    ck_proc_add(proc, ck_user_name(), NULL);
}

/* `state_dir` is NULL for a remote engine, which cannot mount one: it gets a copy of ck between
 * `create` and `start`. The supervisor starts as root, to give the caller an account. */
static bool run_engine(const CkSpec *spec, const char *name, const char *state_dir, GError **error)
{
    const CkEngine *engine = spec->engine;
    g_autofree char *program =
        state_dir ? g_strdup(CK_INSIDE_TOOLS "/ck") : ck_tools_copied_program(spec, error);
    g_autoptr(CkProc) run = ck_proc_new(engine->program, state_dir ? "run" : "create",
                                        state_dir ? "--detach" : NULL, NULL);
    add_identity(spec, name, run);
    if (!program || !add_gpus(spec, run, error) || !ck_mounts_add(spec, run, error) ||
        (state_dir && !add_state(spec, state_dir, run, error)))
        return false;
    add_git_settings(spec, run);
    ck_engine_add_id_mapping(engine, run);
    ck_proc_add(run, "--user=0:0", "--stop-signal=SIGTERM", "--workdir", spec->root, NULL);
    add_user_options(spec, run);

    uid_t uid = 0;
    gid_t gid = 0;
    ck_engine_caller_ids(engine, &uid, &gid);
    ck_proc_add(run, "--entrypoint", program, ck_options_image(spec->options), "supervise", "--",
                NULL);
    ck_create_add_account(run, uid, gid);
    if (!ck_proc_run_quietly(run, error))
        return false;
    g_autoptr(CkProc) start = ck_proc_new(engine->program, "start", name, NULL);
    return state_dir ||
           (ck_tools_copy_into(spec, name, error) && ck_proc_run_quietly(start, error));
}

/* Only the one that this very call made: a rival may have won the name. */
static void remove_remains(const CkSpec *spec, const char *name, const char *state_dir)
{
    g_autoptr(CkContainer) made = NULL;
    if (!ck_inventory_find(spec->engine, name, &made, NULL))
        return;
    if (made && !made->running && ck_container_is_mine(made) &&
        g_strcmp0(made->state_dir, state_dir) == 0) {
        g_autoptr(CkProc) remove = ck_proc_new(spec->engine->program, "rm", made->id, NULL);
        ck_proc_run_quietly(remove, NULL);
    }
    if (state_dir)
        ck_state_remove(state_dir);
}

bool ck_create_container(CkSpec *spec, const char *name, GError **error)
{
    if (!spec->root)
        return ck_fail(error, CK_ERROR_NOT_FOUND,
                       "there is no container %s, and no project here to make one for", name);
    if (!ck_naming_is_valid(name))
        return ck_fail(error, CK_ERROR_FAILED,
                       "'%s' cannot be a container's name\nUse 2 to 128 letters, digits, '_', '.' "
                       "and '-', the first a letter or digit.",
                       name);
    if (!ck_create_check(spec, error))
        return false;
    g_autofree char *state_dir = spec->engine->remote ? NULL : ck_state_new_dir(spec, name, error);
    if (!state_dir && !spec->engine->remote)
        return false;
    ck_note("Creating container %s from %s", name, ck_options_image(spec->options));
    ck_state_forget_routes();
    if (run_engine(spec, name, state_dir, error))
        return true;
    remove_remains(spec, name, state_dir);
    g_prefix_error(error, "cannot create container %s: ", name);
    return false;
}
