#include "container/start.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/text.h"
#include "container/create.h"
#include "container/inside.h"
#include "container/inventory.h"
#include "container/lifecycle.h"
#include "host/gpu.h"

static bool make_anew(CkSpec *spec, const CkContainer *old, GError **error)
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
static void note_gpus(CkSpec *spec, const CkContainer *container)
{
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    if (gpus->all->len == 0)
        return;
    const bool none_wanted = g_strcmp0(ck_options_value(container->options, "gpus"), "none") == 0;
    g_autoptr(GPtrArray) seen = ck_inside_gpus(spec, container->name);
    const size_t count = seen ? seen->len : 0;
    if (count > 0)
        ck_note("The container sees %zu GPU%s", count, ck_plural(count));
    else if (!none_wanted)
        ck_warn("the container sees none of this machine's GPUs\n'ck doctor' says why.");
}

bool ck_container_start(CkSpec *spec, bool recreate, CkContainer **container, GError **error)
{
    g_autoptr(CkContainer) old = NULL;
    if (!ck_inventory_look_up(spec, &old, NULL, error))
        return false;
    if (old && !recreate && !check_unchanged(spec, old, error))
        return false;
    if (old && recreate && !make_anew(spec, old, error))
        return false;
    if (old && recreate && ck_dry_run())
        return true;
    if (!ck_lifecycle_ensure(spec, container, NULL, error))
        return false;
    if ((recreate || !old) && !ck_dry_run()) {
        note_gpus(spec, *container);
        ck_inventory_note_siblings(spec, (*container)->name);
    }
    return true;
}
