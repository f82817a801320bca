#include "tune/run/gpu_model.h"

#include "base/dry_run.h"
#include "base/file.h"

#include <unistd.h>

/* A link, whose text is the model: of several nodes that make one at once, only one succeeds. */
#define CLAIM "gpu-model"

char *ck_gpu_model(const CkGpu *gpu)
{
    GString *text = g_string_new(gpu->target ?: "AMD GPU");
    if (gpu->compute_units)
        g_string_append_printf(text, " with %u compute units", gpu->compute_units);
    if (gpu->device_id)
        g_string_append_printf(text, " (device %04x)", gpu->device_id);
    return g_string_free(text, FALSE);
}

const char *ck_gpu_model_in_use(const CkTuningProgress *progress)
{
    const char *running = NULL;
    for (guint task = 0; task < progress->tuning->tasks->len; task++) {
        const CkTaskRecord *record = &progress->tasks[task];
        if (record->gpu && record->state == CK_TASK_DONE)
            return record->gpu;
        if (record->gpu && record->state == CK_TASK_RUNNING)
            running = record->gpu;
    }
    return running;
}

bool ck_gpu_model_reset(const CkTuningProgress *progress, GError **error)
{
    g_autofree char *path = ck_tuning_state_path(progress->tuning, CLAIM);
    g_autofree char *claimed = g_file_read_link(path, NULL);
    const char *model = ck_gpu_model_in_use(progress);
    if (ck_dry_run() || g_strcmp0(claimed, model) == 0)
        return true;
    return ck_remove_tree(path, error) &&
           (!model || ck_gpu_model_claim(progress->tuning, model, error));
}

bool ck_gpu_model_claim(const CkTuning *tuning, const char *model, GError **error)
{
    g_autofree char *path = ck_tuning_state_path(tuning, CLAIM);
    if (symlink(model, path) == 0)
        return true;
    /* Where there are no links, the merge still compares the tasks' records. */
    g_autofree char *claimed = g_file_read_link(path, NULL);
    return !claimed || g_str_equal(claimed, model) ||
           ck_fail(error, CK_ERROR_FAILED,
                   "its GPU is a %s, but the run is on a %s\n"
                   "Ask Slurm for one model, as with --gres gpu:MODEL:1 or --partition.",
                   model, claimed);
}
