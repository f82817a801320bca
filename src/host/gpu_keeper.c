#include "host/gpu_keeper.h"

#include "base/dry_run.h"
#include "base/keeper.h"
#include "base/signals.h"

#include <signal.h>
#include <sys/wait.h>

enum {
    LOOK_EVERY_MS = 400,
};

/* Returns the keeper's status. */
static int watch_until_end(const GPtrArray *leases, pid_t keeper, void (*meanwhile)(void *data),
                           void *data)
{
    bool forwarded = false;
    gint64 next_look = 0;
    for (;;) {
        int wait_status = 0;
        const pid_t ended = waitpid(keeper, &wait_status, WNOHANG);
        if (ended != 0)
            return ended < 0 ? CK_STATUS_FAILED : ck_exit_status(wait_status);
        if (ck_signals_caught() && !forwarded) {
            kill(keeper, ck_signals_caught());
            forwarded = true;
        }
        if (meanwhile)
            meanwhile(data);
        /* The end of any child cuts the sleep short, that of nvidia-smi too. */
        ck_signals_sleep(LOOK_EVERY_MS);
        if (g_get_monotonic_time() < next_look)
            continue;
        for (guint i = 0; i < leases->len && !ck_signals_caught(); i++)
            ck_gpu_watch_look(((CkGpuLease *)leases->pdata[i])->watch);
        next_look = g_get_monotonic_time() + LOOK_EVERY_MS * G_TIME_SPAN_MILLISECOND;
    }
}

bool ck_gpu_keeper_run(const GPtrArray *leases, CkProc *proc, GError **error)
{
    return ck_gpu_keeper_run_with(leases, proc, NULL, NULL, error);
}

bool ck_gpu_keeper_run_with(const GPtrArray *leases, CkProc *proc, void (*meanwhile)(void *data),
                            void *data, GError **error)
{
    if (ck_dry_run())
        return ck_proc_run(proc, error);
    ck_signals_hold();
    const pid_t keeper = ck_keeper_start(proc, "gpu-keeper", CK_KEEPER_ENDS_ALL);
    if (keeper < 0)
        ck_error_set_errno(error, "cannot run %s", (const char *)proc->argv->pdata[0]);
    else
        proc->status = watch_until_end(leases, keeper, meanwhile, data);
    ck_signals_release();
    /* With no child left to wait for, this only turns the status into an error. */
    return keeper > 0 && ck_proc_wait(proc, error);
}

CkGpuSharing ck_gpu_keeper_sharing(const GPtrArray *leases)
{
    CkGpuSharing worst = leases->len > 0 ? CK_GPU_ALONE : CK_GPU_SHARING_UNKNOWN;
    for (guint i = 0; i < leases->len; i++) {
        const CkGpuSharing sharing = ck_gpu_watch_finish(((CkGpuLease *)leases->pdata[i])->watch);
        worst = MAX(worst, sharing);
    }
    return worst;
}
