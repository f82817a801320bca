/* What the readers of bundles, fat binaries and offload binaries share. Each holds images: the code
 * of one translation unit for one GPU, finished or not. */
#pragma once

#include "base/error.h"
#include "format/bytes.h"

/* `image` lasts for the call. `id` is the container's name for it, such as
 * "hipv4-amdgcn-amd-amdhsa--gfx90a" or "sm_90a", and may be NULL. False stops the reading. */
typedef bool (*CkImageFunc)(CkBytes image, const char *id, void *data, GError **error);
