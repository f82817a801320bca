#include "container/create.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/user.h"
#include "container/bind.h"
#include "container/devices.h"
#include "container/env_file.h"
#include "container/home.h"
#include "container/inventory.h"
#include "container/layout.h"
#include "container/mounts.h"
#include "container/naming.h"
#include "container/removal.h"
#include "container/state.h"
#include "container/tools.h"
#include "container/variables.h"
#include "host/gpu_lock.h"
#include "host/mount_points.h"
#include "host/sysroot.h"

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
    g_autoptr(CkJson) present = NULL;
    if (!ck_engine_inspect_image(spec->engine, image, &present, error))
        return false;
    if (present)
        return true;
    /* The tree does not record its image. Had that been the default one, it would be here. */
    if (spec->preferred && !ck_options_value(spec->options, "image"))
        return ck_fail(error, CK_ERROR_FAILED,
                       "the tree was built in container %s, which is gone\n"
                       "Start it again: ck start --image IMAGE\n"
                       "Without --image, that pulls Composable Kernel's image.",
                       spec->preferred);
    ck_note("The image %s is not on this machine; pulling it", image);
    g_autofree char *name =
        ck_engine_pull_name(spec->engine, image, g_str_equal(image, CK_DEFAULT_IMAGE));
    g_autoptr(CkProc) pull = ck_proc_new(spec->engine->program, "pull", name, NULL);
    pull->fds[1] = STDERR_FILENO;
    if (ck_proc_run(pull, error))
        return true;
    g_prefix_error(error, "cannot get the image %s: ", image);
    ck_error_hint(error, "Name another with 'ck start --image IMAGE' or CK_DOCKER_IMAGE.");
    return false;
}

static bool check_options(const CkSpec *spec, GError **error)
{
    if (*ck_options_image(spec->options) == '-')
        return ck_fail(error, CK_ERROR_FAILED, "'%s' is no image's name",
                       ck_options_image(spec->options));
    g_autoptr(GPtrArray) mounts = ck_options_values(spec->options, "mount");
    for (guint i = 0; i < mounts->len; i++) {
        g_autofree char *mount = ck_bind_normalise(mounts->pdata[i], true, error);
        if (!mount)
            return false;
    }
    g_autoptr(CkGpus) gpus =
        ck_options_value(spec->options, "gpus") ? ck_gpus_discover(CK_GPUS_THOROUGH) : NULL;
    g_autoptr(GPtrArray) chosen = NULL;
    return choose_gpus(spec, gpus, &chosen, error);
}

bool ck_create_prepare(CkSpec *spec, const char *name, GError **error)
{
    if (!spec->root)
        return ck_fail(error, CK_ERROR_NOT_FOUND,
                       "there is no container %s, and no project here to make one for", name);
    if (!ck_naming_is_valid(name))
        return ck_fail(error, CK_ERROR_FAILED,
                       "'%s' cannot be a container's name\nUse 2 to 128 letters, digits, '_', '.' "
                       "and '-', the first a letter or digit.",
                       name);
    if (spec->tree_image && !ck_options_value(spec->options, "image"))
        g_ptr_array_add(spec->options, g_strconcat("--image=", spec->tree_image, NULL));
    g_autofree char *program = ck_tools_copied_program(spec, error);
    if (!program || !check_options(spec, error))
        return false;
    if (!ck_engine_probe(spec->engine, error) || !pull_if_absent(spec, error))
        return false;
    return spec->engine->remote || ck_home_prepare(spec, error);
}

static void add_label(CkProc *run, const char *name, const char *value)
{
    ck_proc_addf(run, "--label=%s=%s", name, value ? value : "");
}

static void add_identity(const CkSpec *spec, const char *name, const char *env_file, CkProc *run)
{
    g_autoptr(GPtrArray) options = ck_options_for_label(spec->options);
    if (!ck_options_value(spec->options, "image"))
        g_ptr_array_insert(options, 0, g_strdup("--image=" CK_DEFAULT_IMAGE));
    g_autofree char *line = ck_shell_join(options);
    g_autoptr(GPtrArray) configured = ck_options_for_display(spec->configured);
    g_autofree char *settings = ck_shell_join(configured);
    g_autofree char *uid = g_strdup_printf("%u", getuid());
    g_autofree char *mount_point = ck_mount_point_of(spec->root);
    ck_proc_add(run, "--name", name, NULL);
    add_label(run, CK_LABEL_FORMAT, env_file ? G_STRINGIFY(CK_CONTAINER_FORMAT) : "1");
    add_label(run, CK_LABEL_NAME, name);
    add_label(run, CK_LABEL_OWNER, ck_user_name());
    add_label(run, CK_LABEL_OWNER_UID, uid);
    add_label(run, CK_LABEL_CHECKOUT, spec->root);
    add_label(run, CK_LABEL_MOUNT_POINT, mount_point);
    add_label(run, CK_LABEL_BRANCH, spec->git->branch);
    add_label(run, CK_LABEL_NAMED, spec->name ? "yes" : "no");
    add_label(run, CK_LABEL_OPTIONS, line);
    add_label(run, CK_LABEL_SETTINGS, settings);
    if (env_file)
        add_label(run, CK_LABEL_ENV_FILE, env_file);
}

static bool add_gpus(const CkSpec *spec, CkProc *run, GError **error)
{
    /* Podman refuses a size for a /dev/shm that is the host's, or another container's. */
    const char *ipc = ck_options_engine_value(spec->options, "--ipc");
    if (!ipc || g_str_equal(ipc, "private") || g_str_equal(ipc, "shareable"))
        ck_devices_add_shared_memory(run);
    ck_devices_add_security(run);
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

static void add_git_settings(CkProc *run)
{
    /* The host's other work trees are invisible inside, and `git gc` would take them for gone. */
    ck_proc_add(run, "--env=GIT_CONFIG_COUNT=2", "--env=GIT_CONFIG_KEY_0=gc.worktreePruneExpire",
                "--env=GIT_CONFIG_VALUE_0=never", "--env=GIT_CONFIG_KEY_1=safe.directory",
                "--env=GIT_CONFIG_VALUE_1=*", NULL);
}

/* The image's own first process never runs as such, so the supervisor runs it for its variables. */
static bool add_entrypoint(const CkSpec *spec, CkProc *run, GError **error)
{
    g_autoptr(CkJson) image = NULL;
    if (!ck_engine_inspect_image(spec->engine, ck_options_image(spec->options), &image, error))
        return false;
    const CkJson *config = ck_json_get(image, "Config");
    g_autoptr(GPtrArray) argv = ck_json_strings(config, "Entrypoint");
    const char *chosen = ck_options_engine_value(spec->options, "--entrypoint");
    /* An image that was committed from one of our containers has the variable already. */
    if (!chosen && (argv->len == 0 || g_str_has_prefix(argv->pdata[0], CK_INSIDE_DIR "/")))
        return true;
    if (chosen)
        g_ptr_array_set_size(argv, 0);
    if (chosen && *chosen)
        g_ptr_array_add(argv, g_strdup(chosen));
    const char *dir = ck_json_string(config, "WorkingDir");
    g_ptr_array_insert(argv, 0, g_strdup(dir && *dir ? dir : "/"));
    g_autofree char *line = ck_shell_join(argv);
    ck_proc_addf(run, "--env=" CK_ENTRYPOINT_VARIABLE "=%s", line);
    return true;
}

static bool add_state(const CkSpec *spec, const char *state_dir, CkProc *run, GError **error)
{
    g_autofree char *home = ck_home_dir(spec->root);
    g_autofree char *tools = g_build_filename(state_dir, "bin", NULL);
    g_autofree char *sockets = g_build_filename(state_dir, "run", NULL);
    ck_engine_add_bind(run, tools, CK_INSIDE_TOOLS, true);
    ck_engine_add_bind(run, sockets, CK_INSIDE_RUN, false);
    ck_engine_add_bind(run, home, CK_INSIDE_HOME, false);
    g_autofree char *locks = ck_state_gpu_locks();
    ck_engine_add_bind(run, locks, CK_GPU_LOCKS_INSIDE, false);
    return ck_state_prepare(state_dir, home, error) && ck_tools_refresh(spec, state_dir, error);
}

static bool add_variables(const CkSpec *spec, const char *env_file, CkProc *run, GError **error)
{
    g_autoptr(GPtrArray) entries = ck_spec_variables(spec);
    for (guint i = 0; i < entries->len; i++) {
        const char *entry = entries->pdata[i];
        /* Given a name that the caller lacks too, Docker unsets the image's. */
        if (!strchr(entry, '=') || ck_variables_is_for_runtime(entry))
            ck_proc_addf(run, "--env=%s", entry);
    }
    if (!spec->engine->remote)
        ck_engine_add_bind(run, env_file, CK_INSIDE_ENV_FILE, true);
    g_autofree char *dir = g_path_get_dirname(env_file);
    return ck_state_make_dir(dir, error) && ck_env_file_write(env_file, entries, error);
}

static bool copy_variables(const CkEngine *engine, const char *env_file, const char *name,
                           GError **error)
{
    g_autoptr(CkProc) copy = ck_engine_command(engine, CK_ENGINE_ACTION, "cp", env_file, NULL);
    ck_proc_addf(copy, "%s:" CK_INSIDE_ENV_FILE, name);
    return ck_proc_run_quietly(copy, error);
}

static void add_user_options(const CkSpec *spec, CkProc *run)
{
    const char *network = ck_options_value(spec->options, "network");
    if (network)
        ck_proc_addf(run, "--network=%s", network);
    g_autoptr(GPtrArray) arguments = ck_options_values(spec->options, "engine-arg");
    ck_proc_add_all(run, arguments);
}

void ck_create_add_account(CkProc *proc, uid_t uid, gid_t gid)
{
    ck_proc_addf(proc, "%u", uid);
    ck_proc_addf(proc, "%u", gid);
    ck_proc_add(proc, ck_user_name(), NULL);
}

/* `state_dir` is NULL for a remote engine, which cannot mount one: it gets copies of ck and of
 * `env_file` (may be NULL) between `create` and `start`. The supervisor starts as root, to give the
 * caller an account. */
static bool run_engine(const CkSpec *spec, const char *name, const char *state_dir,
                       const char *env_file, GError **error)
{
    const CkEngine *engine = spec->engine;
    g_autofree char *program =
        state_dir ? g_strdup(CK_INSIDE_TOOLS "/ck") : ck_tools_copied_program(spec, error);
    g_autoptr(CkProc) run = ck_proc_new(engine->program, state_dir ? "run" : "create",
                                        state_dir ? "--detach" : NULL, NULL);
    add_identity(spec, name, env_file, run);
    if (!program || !add_gpus(spec, run, error) || !ck_mounts_add(spec, run, error) ||
        (state_dir && !add_state(spec, state_dir, run, error)))
        return false;
    if (!add_entrypoint(spec, run, error))
        return false;
    add_git_settings(run);
    /* Podman takes no other group beside the kept ones. */
    if (!engine->rootless || !ck_options_engine_value(spec->options, "--group-add"))
        ck_devices_add_caller_groups(engine, run);
    ck_engine_add_id_mapping(engine, run);
    ck_proc_add(run, "--user=0:0", "--stop-signal=SIGTERM", "--workdir", spec->root, NULL);
    if (env_file && !add_variables(spec, env_file, run, error))
        return false;
    add_user_options(spec, run);

    uid_t uid = 0;
    gid_t gid = 0;
    ck_engine_caller_ids(engine, &uid, &gid);
    ck_proc_add(run, "--entrypoint", program, ck_options_image(spec->options), "supervise", "--",
                NULL);
    ck_create_add_account(run, uid, gid);
    if (!ck_proc_run_quietly(run, error))
        return false;
    if (state_dir)
        return true;
    if (!ck_tools_copy_into(spec, name, error) ||
        (env_file && !copy_variables(engine, env_file, name, error)))
        return false;
    g_autoptr(CkProc) start = ck_engine_command(engine, CK_ENGINE_ACTION, "start", name, NULL);
    return ck_proc_run_quietly(start, error);
}

/* Only the one that this very call made: a rival may have won the name. */
static void remove_remains(const CkSpec *spec, const char *name, const char *state_dir,
                           const char *env_file)
{
    g_autoptr(CkContainer) made = NULL;
    if (!ck_inventory_find(spec->engine, name, &made, NULL))
        return;
    if (made && (state_dir || !made->running) && ck_container_is_mine(made) &&
        g_strcmp0(made->state_dir, state_dir) == 0)
        ck_removal_remove(spec->engine, made, NULL);
    if (state_dir)
        ck_state_remove(state_dir);
    ck_env_file_remove(env_file);
}

bool ck_create_container(CkSpec *spec, const char *name, GError **error)
{
    g_autofree char *state_dir = spec->engine->remote ? NULL : ck_state_new_dir(spec, name, error);
    if (!state_dir && !spec->engine->remote)
        return false;
    ck_note("Creating container %s from %s", name, ck_options_image(spec->options));
    ck_state_forget_routes();
    ck_removal_sweep_env_files(spec);
    /* What --dry-run prints must hold no secret. */
    g_autoptr(GPtrArray) shown = ck_options_for_display(spec->options);
    CkSpec printed = *spec;
    printed.options = shown;
    g_autofree char *env_file =
        ck_options_value(spec->options, "env") ? ck_state_new_env_file(spec) : NULL;
    if (run_engine(ck_dry_run() ? &printed : spec, name, state_dir, env_file, error))
        return true;
    spec->engine->cleaning_up = true;
    remove_remains(spec, name, state_dir, env_file);
    spec->engine->cleaning_up = false;
    g_prefix_error(error, "cannot create container %s: ", name);
    return false;
}
