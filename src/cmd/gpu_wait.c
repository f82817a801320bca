#include "cmd/gpu_wait.h"

#include "host/gpu_lease.h"

bool ck_cmd_gpu_wait(CkContext *context, int64_t *seconds, GError **error)
{
    const CkSettings *settings = ck_context_settings(context, error);
    if (!settings)
        return false;
    const char *text = ck_settings_get(settings, CK_SETTING_GPU_WAIT);
    *seconds = CK_GPU_DEFAULT_WAIT_SECONDS;
    return !text || ck_parse_int(text, ck_settings_origin(settings, CK_SETTING_GPU_WAIT), 0,
                                 G_MAXINT, seconds, error);
}
