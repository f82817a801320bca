#include "cmd/launcher.h"

#include "base/prefix.h"

GPtrArray *ck_cmd_launcher(CkContext *context, GError **error)
{
    if (!ck_context_settings(context, error))
        return NULL;
    const CkValue launcher = ck_context_value(context, "launcher", CK_SETTING_LAUNCHER);
    const bool is_off = !launcher.text || g_str_equal(launcher.text, "none");
    return ck_prefix_parse(is_off ? "" : launcher.text, launcher.from_file ? context->root : NULL,
                           launcher.origin, error);
}
