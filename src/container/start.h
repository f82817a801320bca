/* What `ck start` does. */
#pragma once

#include "container/spec.h"

/* Brings the spec's container up. One that exists must have the spec's options, unless it is to be
 * made anew with `recreate`. Under --dry-run `*container` may stay NULL. */
bool ck_container_start(CkSpec *spec, bool recreate, CkContainer **container, GError **error);
