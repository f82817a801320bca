#include "format/decompress.h"

#include <inttypes.h>
#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

/* Each gives what went wrong, or NULL. The lengths go in as room and come out as used. */
static const char *from_zlib(const uint8_t *packed, size_t *packed_length, uint8_t *plain,
                             size_t *plain_length)
{
    uLong taken = *packed_length;
    uLongf given = *plain_length;
    const int result = uncompress2(plain, &given, packed, &taken);
    *packed_length = taken;
    *plain_length = given;
    return result == Z_OK ? NULL : zError(result);
}

static const char *from_zstd(const uint8_t *packed, size_t *packed_length, uint8_t *plain,
                             size_t *plain_length)
{
    *packed_length = ZSTD_findFrameCompressedSize(packed, *packed_length);
    *plain_length = ZSTD_isError(*packed_length)
                        ? *packed_length
                        : ZSTD_decompress(plain, *plain_length, packed, *packed_length);
    return ZSTD_isError(*plain_length) ? ZSTD_getErrorName(*plain_length) : NULL;
}

static const char *from_lz4(CkBytes packed, uint8_t *plain, size_t *plain_length)
{
    if (packed.length > INT_MAX || *plain_length > INT_MAX)
        return "an LZ4 block cannot be so large";
    const int given = LZ4_decompress_safe((const char *)packed.data, (char *)plain,
                                          (int)packed.length, (int)*plain_length);
    *plain_length = (size_t)given;
    return given < 0 ? "not an LZ4 block of that size" : NULL;
}

uint8_t *ck_decompress(CkCompression method, CkBytes packed, uint64_t plain_length,
                       size_t *packed_length, GError **error)
{
    const bool within_limit = plain_length <= CK_DECOMPRESS_ALLOWANCE ||
                              plain_length / CK_DECOMPRESS_MAX_EXPANSION <= packed.length;
    g_autofree uint8_t *plain = within_limit ? g_try_malloc(MAX(plain_length, 1)) : NULL;
    if (!plain) {
        ck_error_set(error, CK_ERROR_LIMIT,
                     "%zu compressed bytes claim to hold %" PRIu64 ", which is beyond %s",
                     packed.length, plain_length,
                     within_limit
                         ? "the free memory"
                         : "the limit of " G_STRINGIFY(CK_DECOMPRESS_MAX_EXPANSION) " times");
        return NULL;
    }
    size_t length = plain_length;
    const char *fault = method == CK_COMPRESSION_LZ4
                            ? from_lz4(packed, plain, &length)
                            : (method == CK_COMPRESSION_ZLIB ? from_zlib : from_zstd)(
                                  packed.data, &packed.length, plain, &length);
    if (fault || length != plain_length) {
        ck_error_set(error, CK_ERROR_FORMAT, "the compressed data is truncated or damaged (%s)",
                     fault ? fault : "it holds less than it claims");
        return NULL;
    }
    if (packed_length)
        *packed_length = packed.length;
    return g_steal_pointer(&plain);
}
