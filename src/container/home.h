/* The home inside containers. Each repository has its own, which its work trees share.
 *
 * Containers of ck 0.1.0 all mount one home. That folder is never removed; a repository
 * that used it starts its own home as a copy. */
#pragma once

#include "container/spec.h"

/* On the host. The caller frees it. */
char *ck_home_dir(const char *root);

/* Makes the spec's home if there is none yet. */
bool ck_home_prepare(const CkSpec *spec, GError **error);

/* Before a container goes: if it mounts the shared home, records that its repository used that. */
bool ck_home_hand_down(const CkContainer *container, GError **error);
