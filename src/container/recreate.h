#pragma once

#include "container/spec.h"

/* Replaces `old`, or what another ck has put in its place meanwhile, with the spec's container
 * under the same name. The spec inherits its options. Afterwards there is the new container, or on
 * failure the old one. */
bool ck_recreate(CkSpec *spec, const CkContainer *old, GError **error);
