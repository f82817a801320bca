/* A running container keeps using a mounted folder that was moved away or deleted on the host,
 * even after another is put at its path, until it is restarted. */
#pragma once

#include "container/spec.h"

/* The host path, borrowed, of such a folder that holds the checkout, the build directory or the
 * home. `supervisor` is a connection to the container's. NULL also when there is no telling. */
const char *ck_replaced_folder(const CkSpec *spec, const CkContainer *container, int supervisor);
