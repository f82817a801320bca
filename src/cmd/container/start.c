#include "container/start.h"
#include "base/dry_run.h"
#include "cli/json/container.h"
#include "cmd/container/spec_options.h"
#include "cmd/table.h"

#include <stdio.h>

static bool add_flags(const CkArgs *args, CkSpec *spec, GError **error)
{
    static const char *const keys[] = {"image", "network", "gpus", "mount", "env", "engine-arg"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autoptr(GPtrArray) values = ck_args_values(args, keys[i]);
        for (guint j = 0; j < values->len; j++)
            if (!ck_options_add(spec->options, keys[i], values->pdata[j], true, error))
                return false;
    }
    return true;
}

static bool run(CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    g_autoptr(CkSpec) spec = ck_cmd_container_spec(context, ck_args_operand(args, 0), false, error);
    if (!spec || !add_flags(args, spec, error))
        return false;
    g_autoptr(CkContainer) container = NULL;
    if (!ck_container_start(spec, ck_args_has(args, "recreate"), &container, error))
        return false;
    if (ck_dry_run())
        return true;
    if (ck_context_json(context))
        ck_json_print_container(container);
    else
        printf("%s is running\n", container->name);
    return true;
}

static const CkOption options[] = {
    {"image", "IMAGE", .help = "Make it from this image"},
    {"gpus", "LIST", .help = "all (the default), none, or indices such as 0,2"},
    {"mount", "DIR[:TARGET][:ro]", "Mount a folder too; repeatable",
     .completes = CK_COMPLETE_FILES},
    {"env", "NAME[=VALUE]", .help = "Set a variable, or pass on yours; repeatable"},
    {"network", "NETWORK", .help = "The engine's network, such as host or none"},
    {"engine-arg", "ARG", .help = "One more argument for the engine's run; repeatable"},
    {"recreate", .help = "Replace it, keeping the options that are not given anew"},
    {0},
};

const CkCommand ck_cmd_start = {
    .name = "start",
    .operands = "[CONTAINER]",
    .summary = "Start this checkout's container",
    .details =
        "Other commands start it too, when they need it. The default image is\n" CK_DEFAULT_IMAGE
        ".\n"
        "\n"
        "Examples:\n"
        "  ck start\n"
        "  ck start --image rocm/dev-ubuntu-24.04 --gpus 0,2 --mount /data:ro\n"
        "  ck start my_build --engine-arg=--memory=64g",
    .options = options,
    .flags = CK_ABOUT_CONTAINERS | CK_TAKES_NAME | CK_TAKES_JSON | CK_TAKES_DRY_RUN,
    .completes = CK_COMPLETE_CONTAINERS,
    .run = run,
};
