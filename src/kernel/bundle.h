/* Clang's offload bundles, plain and compressed (versions 1 to 3): one translation unit's code
 * objects, one for each GPU target. */
#pragma once

#include "kernel/container.h"

#define CK_BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"

bool ck_is_bundle(CkBytes bytes);

/* Takes the bundle at the front of `rest`, and the padding after it. */
bool ck_bundle_take(CkBytes *rest, CkBytes *bundle, GError **error);

/* Hands over each entry of one bundle, except the host's, perhaps on another thread. On failure,
 * those already handed over may be damaged. */
bool ck_bundle_each(CkBytes bundle, CkImageFunc on_image, void *data, GError **error);
