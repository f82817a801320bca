/* Bringing containers up. */
#pragma once

#include "container/spec.h"

/* Fails unless the caller may run commands in it. */
bool ck_lifecycle_check_usable(const CkSpec *spec, const CkContainer *container, GError **error);

/* Creates, starts or repairs the spec's container as needed, one ck at a time. Under --dry-run
 * `*container` is what there is now, if anything. `*name` (may be NULL) is always set. */
bool ck_lifecycle_ensure(CkSpec *spec, CkContainer **container, char **name, GError **error);

/* Restarts one that shows the old file or folder in place of the host's `replaced`, and updates
 * `*container`. Fails if commands run in it. */
bool ck_lifecycle_remount(const CkSpec *spec, CkContainer **container, const char *replaced,
                          GError **error);

/* Replaces `*container` with what the engine says of one that was just started, until it takes
 * commands. */
bool ck_lifecycle_await(const CkSpec *spec, const char *name, CkContainer **container,
                        GError **error);
