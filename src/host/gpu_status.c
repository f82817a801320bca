#include "host/gpu_status.h"

static void clear_status(void *data)
{
    CkGpuStatus *status = data;
    ck_gpu_use_clear(&status->use);
    ck_gpu_holder_free(status->holder);
}

GArray *ck_gpu_statuses(const CkGpus *gpus)
{
    GArray *statuses = g_array_new(FALSE, FALSE, sizeof(CkGpuStatus));
    g_array_set_clear_func(statuses, clear_status);
    for (guint i = 0; i < gpus->visible->len; i++) {
        const CkGpu *gpu = gpus->visible->pdata[i];
        CkGpuStatus status = {.gpu = gpu, .use = ck_gpu_use(gpu), .holder = ck_gpu_holder(gpu)};
        status.busy = ck_gpu_is_busy(gpu, &status.use);
        g_array_append_val(statuses, status);
    }
    return statuses;
}
