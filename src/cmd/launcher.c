#include "cmd/launcher.h"

#include "base/prefix.h"
#include "base/text.h"

/* Under it, a CUDA program whose parent is statically linked waits for ever at its first call. */
static bool check_outside_sanitizer(GError **error)
{
    return !ck_getenv("NV_SANITIZER_INJECTION_PORT_BASE") ||
           ck_fail(error, CK_ERROR_FAILED,
                   "compute-sanitizer cannot follow programs through ck, and they would hang\n"
                   "Start ck by itself, and give it: --launcher compute-sanitizer");
}

GPtrArray *ck_cmd_launcher(CkContext *context, GError **error)
{
    if (!check_outside_sanitizer(error) || !ck_context_settings(context, error))
        return NULL;
    const CkValue launcher = ck_context_value(context, "launcher", CK_SETTING_LAUNCHER);
    const bool is_off = !launcher.text || g_str_equal(launcher.text, "none");
    return ck_prefix_parse(is_off ? "" : launcher.text, launcher.from_file ? context->root : NULL,
                           launcher.origin, error);
}
