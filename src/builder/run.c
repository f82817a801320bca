#include "builder/run.h"

#include "base/dry_run.h"
#include "base/foreground.h"
#include "base/message.h"
#include "base/prefix.h"
#include "base/signals.h"
#include "builder/runtime_deps.h"
#include "host/gpu_keeper.h"
#include "tree/gpus.h"
#include "tree/tools.h"

#include <signal.h>

static bool sets_mask(const CkProc *proc)
{
    for (guint i = 0; i < proc->env->len; i++)
        if (strstr(proc->env->pdata[i], "_VISIBLE_DEVICES="))
            return true;
    return false;
}

static GPtrArray *no_leases(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)ck_gpu_lease_free);
}

/* Of CkGpuLease. A preset that chooses GPUs has its way. */
static GPtrArray *take_gpus(const CkTree *tree, const CkGpus *gpus, const CkProgramRun *run,
                            CkProc *proc, GError **error)
{
    g_autoptr(GPtrArray) candidates = ck_tree_gpus(tree, gpus);
    if (candidates->len == 0 || run->launcher->len > 0 || sets_mask(proc))
        return no_leases();
    if (run->all_gpus)
        return ck_gpu_lease_take_all(candidates, &run->gpu, error);
    CkGpuLease *lease = ck_gpu_lease_take(candidates, &run->gpu, error);
    if (!lease)
        return NULL;
    ck_gpu_pin(lease->gpu, proc);
    if (gpus->visible->len > 1)
        ck_note("Running on GPU %u", lease->gpu->position);
    GPtrArray *leases = no_leases();
    g_ptr_array_add(leases, lease);
    return leases;
}

/* The shell would have told of a crash, but sees only ck's status. */
static bool pass_status(const CkProgramRun *run, int status, GError **error)
{
    const int number = status - CK_STATUS_SIGNAL_BASE;
    if (number <= 0 || number >= SIGRTMIN || number == SIGPIPE || number == SIGINT)
        return ck_pass_status(status, error);
    g_autofree char *name = g_path_get_basename(run->program);
    return ck_fail_status(error, status, "%s was killed by signal %d: %s", name, number,
                          g_strsignal(number));
}

static bool run_to_end(CkProc *proc, GError **error)
{
    /* Nothing is measured, so nobody need watch who else uses the GPU. */
    g_autoptr(GPtrArray) watched = no_leases();
    g_autoptr(GError) cause = NULL;
    if (ck_gpu_keeper_run(watched, proc, &cause) || proc->status != 0)
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool run_on_gpu(const CkTree *tree, const CkProgramRun *run, CkRuntimeDeps *deps,
                       CkProc *proc, GError **error)
{
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    g_autoptr(GPtrArray) leases = take_gpus(tree, gpus, run, proc, error);
    if (!leases)
        return false;
    ck_runtime_deps_watch(deps);
    return (run->debugger ? ck_foreground_run : run_to_end)(proc, error);
}

static CkRuntimeDeps *prepare_deps(CkTree *tree, const CkProgramRun *run, const CkProc *proc,
                                   GError **error)
{
    g_autoptr(GPtrArray) built = g_ptr_array_new();
    g_ptr_array_add(built, (gpointer)run->program);
    CkRuntimeDeps *deps = ck_runtime_deps_new(tree, &run->ninja, built, NULL, error);
    if (deps)
        ck_runtime_deps_add_command(deps, proc->argv);
    return deps;
}

bool ck_program_run(CkTree *tree, const CkProgramRun *run, GError **error)
{
    g_autoptr(CkProc) proc = ck_proc_new(run->program, NULL);
    ck_proc_add_all(proc, run->arguments);
    g_autoptr(CkRuntimeDeps) deps = prepare_deps(tree, run, proc, error);
    if (!deps)
        return false;
    ck_proc_put_in_front(proc, run->debugger);
    ck_proc_put_in_front(proc, run->launcher);
    ck_tree_add_test_environment(tree, proc);
    if (ck_dry_run())
        return ck_proc_run(proc, error);
    if (!run_on_gpu(tree, run, deps, proc, error) || !ck_runtime_deps_check(deps, NULL, error))
        return false;
    return ck_signals_check(error) && pass_status(run, proc->status, error);
}
