/* NVIDIA's fat binaries: one translation unit's cubins and PTX, each plain or compressed. The
 * format is not documented; the tests hold this reader to what cuobjdump and ptxas say. */
#pragma once

#include "kernel/container.h"

bool ck_is_fatbin(CkBytes bytes);

typedef struct {
    GArray *cubins; /* of CkBytes: entries for ck_fatbin_expand */
    bool has_ptx;
    bool has_lto_code;
} CkFatbin;

void ck_fatbin_clear(CkFatbin *fatbin);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkFatbin, ck_fatbin_clear)

/* Takes the fat binary at the front of `rest`, and the padding after it. */
bool ck_fatbin_take(CkBytes *rest, CkFatbin *fatbin, GError **error);

/* Hands over the cubin in one entry. */
bool ck_fatbin_expand(CkBytes entry, CkImageFunc on_image, void *data, GError **error);
