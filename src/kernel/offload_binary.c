#include "kernel/offload_binary.h"

#define MAGIC "\x10\xff\x10\xad"

enum {
    VERSION_AT = 4,
    LENGTH_AT = 8,
    ENTRIES_AT = 16,
    ENTRY_COUNT_AT = 24, /* from version 2; before, there was one */
    HEADER_LENGTH = 32,

    ENTRY_IMAGE_AT = 24,
    ENTRY_IMAGE_LENGTH_AT = 32,
    ENTRY_LENGTH = 40,

    NEWEST_VERSION = 2,
};

static bool damaged(GError **error)
{
    return ck_fail(error, CK_ERROR_FORMAT, "an offload binary is truncated or damaged");
}

static bool each_image(CkBytes binary, CkImageFunc on_image, void *data, GError **error)
{
    const uint32_t version = ck_bytes_word_at(binary, VERSION_AT);
    if (version < 1 || version > NEWEST_VERSION)
        return ck_fail(error, CK_ERROR_FORMAT,
                       "an offload binary has version %u: it is damaged, or newer than this ck, "
                       "which reads versions 1 and 2",
                       version);
    const uint64_t count = version == 1 ? 1 : ck_bytes_number_at(binary, ENTRY_COUNT_AT, 8);
    const uint64_t first = ck_bytes_number_at(binary, ENTRIES_AT, 8);
    /* Images that overlap could make a small file list kernels without end. */
    uint64_t total = 0;
    for (uint64_t i = 0; i < count; i++) {
        CkBytes entry;
        CkBytes image;
        if (!ck_bytes_slice(binary, first + i * ENTRY_LENGTH, ENTRY_LENGTH, &entry) ||
            !ck_bytes_slice(binary, ck_bytes_number_at(entry, ENTRY_IMAGE_AT, 8),
                            ck_bytes_number_at(entry, ENTRY_IMAGE_LENGTH_AT, 8), &image) ||
            (total += image.length) > binary.length)
            return damaged(error);
        if (image.length > 0 && !on_image(image, NULL, data, error))
            return false;
    }
    return true;
}

bool ck_offload_binary_each(CkBytes rest, CkImageFunc on_image, void *data, GError **error)
{
    for (CkBytes binary; rest.length > 0; ck_bytes_skip_zeros(&rest)) {
        const uint64_t length = ck_bytes_number_at(rest, LENGTH_AT, 8);
        if (!ck_bytes_start_with(rest, MAGIC) || length < HEADER_LENGTH ||
            !ck_bytes_take(&rest, length, &binary))
            return damaged(error);
        if (!each_image(binary, on_image, data, error))
            return false;
    }
    return true;
}
