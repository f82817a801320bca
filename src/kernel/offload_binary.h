/* LLVM's offload binaries, versions 1 and 2, in which OpenMP keeps its GPU code. */
#pragma once

#include "kernel/container.h"

/* Hands over the images of all that follow one another in `rest`. These are not compressed, so the
 * images are parts of `rest`. */
bool ck_offload_binary_each(CkBytes rest, CkImageFunc on_image, void *data, GError **error);
