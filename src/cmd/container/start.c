#include "base/dry_run.h"
#include "base/message.h"
#include "base/text.h"
#include "cmd/container/inside.h"
#include "cmd/container/spec_options.h"
#include "cmd/container/view.h"
#include "cmd/table.h"
#include "container/create.h"
#include "container/lifecycle.h"
#include "host/gpu.h"

#include <stdio.h>

static bool recreate(CkSpec *spec, const CkContainer *old, GError **error)
{
    if (!ck_lifecycle_check_removable(old, error))
        return false;
    if (g_strcmp0(old->checkout, spec->root) != 0)
        return ck_fail(error, CK_ERROR_FAILED,
                       "container %s is for the checkout %s\nRun this there.", old->name,
                       old->checkout);
    /* A branch's container stays the branch's, though it was asked for by name. */
    if (old->maker == CK_MADE_BY_CK && !old->named && !g_strcmp0(old->branch, spec->git->branch))
        spec->name = NULL;
    ck_spec_inherit(spec, old);
    if (!ck_create_check(spec, error))
        return false;
    if (ck_lifecycle_is_busy(spec->engine, old))
        ck_warn("commands still run in %s, and end with it", old->name);
    return ck_lifecycle_replace(spec, old, error);
}

static bool check_unchanged(const CkSpec *spec, const CkContainer *container, GError **error)
{
    g_autofree char *difference = ck_spec_difference(spec, container);
    if (difference)
        return ck_fail(error, CK_ERROR_FAILED, "%s", difference);
    if (spec->root && container->checkout && !g_str_equal(container->checkout, spec->root))
        return ck_fail(error, CK_ERROR_FAILED,
                       "container %s is for the checkout %s, not %s\nChoose another name.",
                       container->name, container->checkout, spec->root);
    g_autofree char *newest = ck_engine_image_id(spec->engine, container->image);
    if (newest && !g_str_equal(newest, container->image_id)) {
        g_autofree char *cure = ck_spec_recreate_command(spec, container, NULL);
        ck_warn("the image %s has changed since container %s was made\nTo make it anew: %s",
                container->image, container->name, cure);
    }
    return true;
}

/* An engine can accept a request for GPUs and attach none. */
static void show_gpus(CkContext *context, const CkContainer *container)
{
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    if (gpus->all->len == 0)
        return;
    const bool none_wanted = g_strcmp0(ck_options_value(container->options, "gpus"), "none") == 0;
    g_autoptr(GPtrArray) seen = ck_inside_gpus(context, container->name);
    const size_t count = seen ? seen->len : 0;
    if (count > 0)
        ck_note("The container sees %zu GPU%s", count, ck_plural(count));
    else if (!none_wanted)
        ck_warn("the container sees none of this machine's GPUs\n'ck doctor' says why.");
}

static bool run(CkContext *context, GError **error)
{
    g_autoptr(CkSpec) spec =
        ck_cmd_container_spec(context, ck_args_operand(context->args, 0), false, error);
    g_autoptr(CkContainer) old = NULL;
    if (!spec || !ck_inventory_look_up(spec, &old, NULL, error))
        return false;
    const bool anew = old && ck_args_has(context->args, "recreate");
    if (anew ? !recreate(spec, old, error) : old && !check_unchanged(spec, old, error))
        return false;
    if (anew && ck_dry_run())
        return true;

    g_autoptr(CkContainer) container = NULL;
    if (!ck_lifecycle_ensure(spec, &container, NULL, error))
        return false;
    if (ck_dry_run())
        return true;
    if (anew || !old) {
        show_gpus(context, container);
        ck_view_note_siblings(spec, container->name);
    }
    if (ck_context_json(context)) {
        g_autoptr(CkJson) json = ck_json_new_object();
        ck_view_container_json(container, container->name, json);
        ck_json_print(json);
    } else {
        printf("%s is running\n", container->name);
    }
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
