#include "container/start.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/text.h"
#include "container/inside.h"
#include "container/inventory.h"
#include "container/lifecycle.h"
#include "container/recreate.h"
#include "container/removal.h"
#include "host/gpu.h"

static bool check_unchanged(const CkSpec *spec, const CkContainer *container, GError **error)
{
    if (!ck_lifecycle_check_usable(spec, container, error))
        return false;
    g_autofree char *difference = ck_spec_difference(spec, container);
    if (difference)
        return ck_fail(error, CK_ERROR_FAILED, "%s", difference);
    if (!ck_spec_check_checkout(spec, container, error))
        return false;
    g_autofree char *newest = ck_engine_image_id(spec->engine, container->image);
    if (newest && !g_str_equal(newest, container->image_id)) {
        g_autofree char *cure = ck_spec_recreate_command(spec, container, NULL);
        ck_warn("the image %s has changed since container %s was made\nTo recreate it: %s",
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
    g_autofree char *name = NULL;
    g_auto(CkFd) lock = -1;
    if (!ck_spec_engine(spec, error) ||
        !ck_removal_lock_and_look_up(spec, &lock, &old, &name, error))
        return false;
    ck_fd_close(&lock);
    if (old && !recreate && !check_unchanged(spec, old, error))
        return false;
    if (old && recreate && !ck_recreate(spec, old, error))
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
