#include "cmd/container/spec_options.h"

#include "base/text.h"
#include "cmd/table.h"

CkSpec *ck_cmd_container_spec(CkContext *context, const char *name, bool project_optional,
                              GError **error)
{
    if (ck_getenv(CK_INSIDE_VARIABLE)) {
        ck_error_set(error, CK_ERROR_FAILED,
                     "this is the inside of container %s\nRun this on the host.",
                     ck_getenv(CK_INSIDE_VARIABLE));
        return NULL;
    }
    const CkSettings *settings = ck_context_settings(context, error);
    if (!settings)
        return NULL;
    if (!name)
        name = ck_context_value(context, "name", CK_SETTING_CONTAINER_NAME).text;
    const bool needs_project = !name && !project_optional;
    const char *root = ck_context_root(context, needs_project ? error : NULL);
    if (!root && needs_project)
        return NULL;
    CkSpec *spec = ck_spec_new(settings, root, name, error);
    if (!spec)
        return NULL;
    /* Even the default may lie outside, as a link to a larger disk. */
    spec->build_dir = ck_context_build_dir(context, NULL);
    for (const CkCommand *const *command = ck_command_table()->subcommands; *command; command++)
        if (!((*command)->flags & CK_HIDDEN))
            g_ptr_array_add(spec->commands, (gpointer)(*command)->name);
    return spec;
}
