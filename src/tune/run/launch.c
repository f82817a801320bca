#include "tune/run/launch.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/user.h"
#include "container/devices.h"
#include "tune/image/contract.h"
#include "tune/run/build_products.h"
#include "tune/run/image.h"

#include <unistd.h>

#define ROCR_MASK "ROCR_VISIBLE_DEVICES"
#define GFX_OVERRIDE "HSA_OVERRIDE_GFX_VERSION"
#define RUN_LABEL "ck.tune.run"
#define TASK_LABEL "ck.tune.task"
#define ATTEMPT_LABEL "ck.tune.attempt"

/* Runs its arguments, and ends its process group when stdin closes. A shell also starts the entry
 * point of older images, which has no valid first line. */
static const char guard[] = "exec 3<&0; "
                            "(trap '' TERM; read -r _ <&3; kill -TERM 0; sleep 1; kill -KILL 0) & "
                            "\"$@\" </dev/null 3<&-; exit";

static const char *const later_masks[] = {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES",
                                          "GPU_DEVICE_ORDINAL"};

static const struct {
    const char *area;
    const char *target;
} mounts[] = {
    {"Tasks", CK_TUNE_TASK_MOUNT},
    {"Results", CK_TUNE_RESULT_MOUNT},
    {"Logs", CK_TUNE_LOG_MOUNT},
};

typedef struct {
    const CkTuning *tuning;
    const CkTuningOptions *options;
    guint task;
    const CkGpus *gpus;
    const CkGpu *gpu;
    const char *mask; /* for a process that sees all of this machine's GPUs; may be NULL */
} Request;

/* Slurm writes the same indices into each variable, but ROCm applies one after the other: with
 * all of them "1", the second picks the second of one GPU, and none is left. */
static void keep_one_mask(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(later_masks); i++) {
        if (g_getenv(later_masks[i]))
            g_setenv(ROCR_MASK, g_getenv(later_masks[i]), FALSE);
        g_unsetenv(later_masks[i]);
    }
}

static void unset_later_masks(CkProc *proc)
{
    for (size_t i = 0; i < G_N_ELEMENTS(later_masks); i++)
        if (g_getenv(later_masks[i]))
            ck_proc_setenv(proc, later_masks[i], NULL);
}

void ck_launch_unset_masks(CkProc *proc)
{
    unset_later_masks(proc);
    if (g_getenv(ROCR_MASK))
        ck_proc_setenv(proc, ROCR_MASK, NULL);
}

CkGpus *ck_launch_find_gpus(GError **error)
{
    if (ck_getenv("SLURM_JOB_ID"))
        keep_one_mask();
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    g_autoptr(GPtrArray) usable = ck_gpus_for_work(gpus, CK_VENDOR_AMD);
    const CkGpu *first = gpus->all->len > 0 ? gpus->all->pdata[0] : NULL;
    if (usable->len > 0 || !first || first->vendor != CK_VENDOR_AMD)
        return g_steal_pointer(&gpus);
    ck_error_set(error, CK_ERROR_FAILED, "the *_VISIBLE_DEVICES variables leave no AMD GPU");
    for (guint i = 0; i < gpus->problems->len; i++)
        ck_error_hint(error, "%s", (const char *)gpus->problems->pdata[i]);
    return NULL;
}

static CkProc *new_guarded(void)
{
    CkProc *proc = ck_proc_new("/bin/sh", "-c", guard, "sh", NULL);
    unset_later_masks(proc);
    return proc;
}

static void add_binds(const Request *request, CkProc *proc)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mounts); i++) {
        g_autofree char *source =
            ck_tuning_task_dir(request->tuning, mounts[i].area, request->task);
        ck_engine_add_bind(proc, source, mounts[i].target, false);
    }
}

static void add_engine_gpu(const Request *request, const CkEngine *engine, CkProc *proc)
{
    ck_devices_add_basics(proc);
    if (request->gpu) {
        g_autoptr(GPtrArray) chosen = g_ptr_array_new();
        g_ptr_array_add(chosen, (void *)request->gpu);
        ck_devices_add(engine, request->gpus, chosen, proc);
    } else { /* WSL has a device, and no files that describe it */
        if (request->gpus->all->len == 0)
            ck_devices_add(engine, request->gpus, NULL, proc);
        if (request->mask)
            ck_proc_addf(proc, "--env=" ROCR_MASK "=%s", request->mask);
    }
    if (ck_getenv(GFX_OVERRIDE))
        ck_proc_add(proc, "--env=" GFX_OVERRIDE, NULL);
}

/* The guard is the container's first process, since the engine and not ck is its parent. */
static bool use_engine(const Request *request, CkLaunch *launch, GError **error)
{
    const CkTuningOptions *options = request->options;
    g_autoptr(CkEngine) engine = ck_engine_find(options->engine, error);
    if (!engine || !ck_engine_probe(engine, error))
        return false;
    g_autofree char *image = ck_tuning_image_load(request->tuning, options, engine, error);
    if (!image)
        return false;
    const char *id = ck_tuning_id(request->tuning);
    launch->engine = g_strdup(engine->program);
    launch->task_label = g_strdup_printf(TASK_LABEL "=%s-%u", id, request->task);
    launch->label = g_strdup_printf(ATTEMPT_LABEL "=%s-%u-%d", id, request->task, getpid());
    CkProc *proc = launch->proc =
        ck_proc_new(engine->program, "run", "--rm", "--interactive", "--network=none",
                    "--cap-add=SYS_PTRACE", "--env=HOME=/tmp", "--label", launch->label, NULL);
    ck_proc_addf(proc, "--label=%s", launch->task_label);
    ck_proc_addf(proc, "--label=" RUN_LABEL "=%s", id);
    ck_proc_addf(proc, "--env=USER=%s", ck_user_name());
    ck_engine_add_caller(engine, proc);
    add_engine_gpu(request, engine, proc);
    add_binds(request, proc);
    ck_proc_add_all(proc, options->container_args);
    ck_proc_add(proc, "--entrypoint=/bin/sh", image, "-c", guard, "sh", CK_TUNE_ENTRY_POINT, NULL);
    return true;
}

/* Not --rocm, which would put the host's ROCm libraries in front of the image's. */
static void use_apptainer(const Request *request, CkLaunch *launch)
{
    CkProc *proc = launch->proc = new_guarded();
    ck_proc_set_dir(proc, "/");
    if (request->mask)
        ck_proc_setenv(proc, "APPTAINERENV_" ROCR_MASK, request->mask);
    if (ck_getenv(GFX_OVERRIDE))
        ck_proc_setenv(proc, "APPTAINERENV_" GFX_OVERRIDE, ck_getenv(GFX_OVERRIDE));
    ck_proc_add(proc, "apptainer", "exec", "--cleanenv", "--no-home", NULL);
    add_binds(request, proc);
    ck_proc_add_all(proc, request->options->container_args);
    ck_proc_add(proc, request->options->image_file, "/bin/sh", "-c", "exec \"$@\"", "sh",
                CK_TUNE_ENTRY_POINT, NULL);
}

/* Pyxis splits mounts at commas and colons, and enroot at spaces, with no way to quote them. So
 * such a path is reached through a link. */
static char *plain_path(CkLaunch *launch, const char *path, const char *name, GError **error)
{
    if (!path[strspn(path, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./")])
        return g_strdup(path);
    if (ck_dry_run())
        return g_build_filename("/tmp/ck-tune-XXXXXX", name, NULL);
    if (!launch->links_dir && !(launch->links_dir = g_dir_make_tmp("ck-tune-XXXXXX", error)))
        return NULL;
    g_autofree char *link = g_build_filename(launch->links_dir, name, NULL);
    if (symlink(path, link) == 0)
        return g_steal_pointer(&link);
    ck_error_set_errno(error, "cannot make the link %s", link);
    return NULL;
}

/* Pyxis passes on every variable that the image does not set, PYTHONPATH and LD_LIBRARY_PATH among
 * them. So srun exports only what enroot reads, and what the user names. It adds Slurm's own. */
static void add_exports(CkProc *srun, const GPtrArray *container_args)
{
    g_autoptr(GPtrArray) names = ck_strings_new();
    g_auto(GStrv) all = g_listenv();
    for (char **name = all; *name; name++)
        if (g_regex_match_simple("^(PATH|HOME|USER|" GFX_OVERRIDE "|(ENROOT|PYXIS|XDG)_\\w+)$",
                                 *name, G_REGEX_RAW, 0))
            g_ptr_array_add(names, g_strdup(*name));
    for (guint i = 0; i < container_args->len; i++) {
        const char *argument = container_args->pdata[i];
        if (g_str_has_prefix(argument, "--container-env="))
            g_ptr_array_add(names, g_strdup(strchr(argument, '=') + 1));
        else if (i > 0 && g_str_equal(container_args->pdata[i - 1], "--container-env"))
            g_ptr_array_add(names, g_strdup(argument));
    }
    g_autofree char *list = ck_strings_join(names, ",");
    ck_proc_addf(srun, "--export=%s", *list ? list : "NONE");
}

static bool use_pyxis(const Request *request, CkLaunch *launch, GError **error)
{
    g_autoptr(GPtrArray) binds = ck_strings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(mounts); i++) {
        g_autofree char *dir = ck_tuning_task_dir(request->tuning, mounts[i].area, request->task);
        g_autofree char *source = plain_path(launch, dir, mounts[i].area, error);
        if (!source)
            return false;
        g_ptr_array_add(binds, g_strconcat(source, ":", mounts[i].target, NULL));
    }
    g_autofree char *list = ck_strings_join(binds, ",");
    CkProc *proc = launch->proc = new_guarded();
    ck_proc_add(proc, "srun", "--nodes=1", "--ntasks=1", "--no-container-mount-home",
                "--no-container-remap-root", "--container-workdir=/Tensile", NULL);
    ck_proc_addf(proc, "--container-image=%s", request->options->image_file);
    ck_proc_addf(proc, "--container-mounts=%s", list);
    add_exports(proc, request->options->container_args);
    if (ck_getenv("SLURM_CPUS_PER_TASK")) /* which the srun of Slurm 22.05 does not inherit */
        ck_proc_addf(proc, "--cpus-per-task=%s", ck_getenv("SLURM_CPUS_PER_TASK"));
    ck_proc_add_all(proc, request->options->container_args);

    /* The step gets Slurm's masks anew. */
    ck_proc_add(proc, "env", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(later_masks); i++)
        ck_proc_add(proc, "-u", later_masks[i], NULL);
    if (request->mask)
        ck_proc_addf(proc, ROCR_MASK "=%s", request->mask);
    ck_proc_add(proc, "/bin/sh", "-c", "exec \"$@\"", "sh", CK_TUNE_ENTRY_POINT, NULL);
    return true;
}

static void use_no_container(const Request *request, CkLaunch *launch)
{
    g_autofree char *config = ck_tuning_task_config(request->tuning, request->task);
    g_autofree char *results = ck_tuning_task_dir(request->tuning, "Results", request->task);
    CkProc *proc = launch->proc = new_guarded();
    ck_proc_set_dir(proc, results);
    ck_proc_setenv(proc, "PYTHONUNBUFFERED", "1");
    if (request->options->module) {
        g_autofree char *dir = ck_build_module_path(request->options->module);
        g_autofree char *list = g_strjoin(":", dir, ck_getenv("PYTHONPATH"), NULL);
        ck_proc_setenv(proc, "PYTHONPATH", list);
    }
    if (request->mask)
        ck_proc_setenv(proc, ROCR_MASK, request->mask);
    ck_proc_add(proc, request->options->tensile, NULL);
    ck_proc_add(proc, config, results, NULL);
    if (request->options->client)
        ck_proc_addf(proc, "--prebuilt-client=%s", request->options->client);
}

CkLaunch *ck_launch_new(const CkTuning *tuning, const CkTuningOptions *options, guint task,
                        const CkGpus *gpus, const CkGpu *gpu, GError **error)
{
    g_autofree char *index = gpu ? g_strdup_printf("%u", gpu->index) : NULL;
    const Request request = {tuning, options, task, gpus, gpu, index ?: g_getenv(ROCR_MASK)};
    g_autoptr(CkLaunch) launch = g_new0(CkLaunch, 1);
    if (options->runtime == CK_RUNTIME_NONE)
        use_no_container(&request, launch);
    else if (options->runtime == CK_RUNTIME_APPTAINER)
        use_apptainer(&request, launch);
    else if (!(options->runtime == CK_RUNTIME_PYXIS ? use_pyxis : use_engine)(&request, launch,
                                                                              error))
        return NULL;
    ck_proc_add_all(launch->proc, options->tensile_args);
    return g_steal_pointer(&launch);
}

/* Lists again until none is left: `rm` does not wait for a container that is removing itself. */
static void remove_labelled(const char *program, const char *label)
{
    const CkEngine engine = {.program = (char *)program, .cleaning_up = true};
    for (int round = 0; round < 50; round++) {
        g_autoptr(CkProc) list =
            ck_engine_command(&engine, CK_ENGINE_QUERY, "ps", "--all", "--quiet", NULL);
        ck_proc_addf(list, "--filter=label=%s", label);
        g_autofree char *output = ck_proc_capture(list, NULL);
        g_auto(GStrv) ids = ck_split_list(output ?: "", "\n");
        if (!ids[0])
            return;
        g_autoptr(CkProc) remove =
            ck_engine_command(&engine, CK_ENGINE_ACTION, "rm", "--force", NULL);
        for (char **id = ids; *id; id++)
            ck_proc_add(remove, *id, NULL);
        if (!ck_proc_run_quietly(remove, NULL))
            ck_signals_sleep(200);
        if (ck_dry_run() || remove->timed_out)
            return;
    }
}

void ck_launch_clean_up(const CkLaunch *launch)
{
    if (launch->engine)
        remove_labelled(launch->engine, launch->label);
}

void ck_launch_clean_up_earlier(const CkLaunch *launch)
{
    if (launch->engine)
        remove_labelled(launch->engine, launch->task_label);
}

bool ck_launch_check_paths(const CkTuning *tuning, const CkTuningOptions *options, GError **error)
{
    if (options->runtime != CK_RUNTIME_NONE)
        return true;
    g_autofree char *results = ck_tuning_task_dir(tuning, "Results", 0);
    const char *const paths[] = {results, options->client};
    for (size_t i = 0; i < G_N_ELEMENTS(paths) && paths[i]; i++) {
        /* Tensile puts these unquoted into a shell script, and into a file where # is a comment. */
        const char *bad = strpbrk(paths[i], " \t\r\n'\"`$&|;<>()\\*?[{#");
        if (bad)
            return ck_fail(error, CK_ERROR_FAILED,
                           "Tensile cannot take the '%c' in the path %s\n"
                           "Use a plainer name for the %s, or run in a container, with --image.",
                           *bad, paths[i], i == 0 ? "folder and config" : "client");
    }
    return true;
}

void ck_launch_remove_containers(const CkTuning *tuning, const CkTuningOptions *options)
{
    if (!ck_runtime_is_engine(options->runtime) || !options->engine)
        return;
    for (guint i = 0; i < tuning->ids->len; i++) {
        g_autofree char *label = g_strconcat(RUN_LABEL "=", tuning->ids->pdata[i], NULL);
        remove_labelled(options->engine, label);
    }
}

void ck_launch_free(CkLaunch *launch)
{
    g_clear_pointer(&launch->proc, ck_proc_free);
    if (launch->links_dir)
        ck_remove_tree(launch->links_dir, NULL);
    g_free(launch->links_dir);
    g_free(launch->engine);
    g_free(launch->label);
    g_free(launch->task_label);
    g_free(launch);
}
