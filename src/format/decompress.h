/* Whole zlib and zstd streams, and LZ4 blocks, in memory. */
#pragma once

#include "base/error.h"
#include "format/bytes.h"

typedef enum {
    CK_COMPRESSION_ZLIB,
    CK_COMPRESSION_ZSTD,
    CK_COMPRESSION_LZ4, /* a block does not mark its end, so nothing may follow it */
} CkCompression;

/* A stream may expand to this many times its size, and any to the allowance. */
#define CK_DECOMPRESS_MAX_EXPANSION 2000
#define CK_DECOMPRESS_ALLOWANCE ((uint64_t)64 * 1024 * 1024)

/* The `plain_length` bytes that the stream at the start of `packed` holds, or NULL. `packed_length`
 * (may be NULL) gets the stream's own length. The caller frees the result. */
uint8_t *ck_decompress(CkCompression method, CkBytes packed, uint64_t plain_length,
                       size_t *packed_length, GError **error);
