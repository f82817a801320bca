#include "kernel/fatbin.h"

#include "format/decompress.h"

#define MAGIC "\x50\xed\x55\xba"

/* Offsets in the header of a fat binary, and in that of an entry. */
enum {
    HEADER_LENGTH_AT = 6,
    CONTENTS_LENGTH_AT = 8,
    SHORTEST_HEADER = 16,

    ENTRY_HEADER_LENGTH_AT = 4,
    ENTRY_PADDED_LENGTH_AT = 8,
    ENTRY_PACKED_LENGTH_AT = 16,
    ENTRY_SM_AT = 28,
    ENTRY_FLAGS_AT = 40,
    ENTRY_PLAIN_LENGTH_AT = 56,
    SHORTEST_ENTRY_HEADER = 48,
};

enum {
    KIND_PTX = 1,
    KIND_CUBIN = 2,
    KIND_LTO = 8,
};

enum {
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_THIS_GPU_ONLY = 0x100000, /* sm_90a */
    FLAG_THIS_FAMILY = 0x200000,   /* sm_100f */
};

bool ck_is_fatbin(CkBytes bytes)
{
    return ck_bytes_start_with(bytes, MAGIC);
}

void ck_fatbin_clear(CkFatbin *fatbin)
{
    g_clear_pointer(&fatbin->cubins, g_array_unref);
}

static bool damaged(GError **error, const char *detail)
{
    return ck_fail(error, CK_ERROR_FORMAT, "a fat binary is truncated or damaged: %s", detail);
}

static bool take_entry(CkBytes *rest, CkBytes *header, CkBytes *payload)
{
    const uint32_t header_length = ck_bytes_word_at(*rest, ENTRY_HEADER_LENGTH_AT);
    return header_length >= SHORTEST_ENTRY_HEADER && ck_bytes_take(rest, header_length, header) &&
           ck_bytes_take(rest, ck_bytes_number_at(*header, ENTRY_PADDED_LENGTH_AT, 8), payload);
}

bool ck_fatbin_take(CkBytes *rest, CkFatbin *fatbin, GError **error)
{
    *fatbin = (CkFatbin){.cubins = g_array_new(false, false, sizeof(CkBytes))};
    if (!ck_is_fatbin(*rest))
        return damaged(error, "it does not start as one");
    const uint64_t header_length = ck_bytes_number_at(*rest, HEADER_LENGTH_AT, 2);
    CkBytes header;
    CkBytes entries;
    if (header_length < SHORTEST_HEADER || !ck_bytes_take(rest, header_length, &header) ||
        !ck_bytes_take(rest, ck_bytes_number_at(header, CONTENTS_LENGTH_AT, 8), &entries))
        return damaged(error, "it runs past the end");

    for (CkBytes payload; entries.length > 0;) {
        if (!take_entry(&entries, &header, &payload))
            return damaged(error, "an entry runs past the end");
        const CkBytes entry = {header.data, header.length + payload.length};
        const uint64_t kind = ck_bytes_number_at(header, 0, 2);
        if (kind == KIND_CUBIN)
            g_array_append_val(fatbin->cubins, entry);
        fatbin->has_ptx |= kind == KIND_PTX;
        fatbin->has_lto_code |= kind == KIND_LTO;
    }
    ck_bytes_skip_zeros(rest);
    return true;
}

bool ck_fatbin_expand(CkBytes entry, CkImageFunc on_image, void *data, GError **error)
{
    CkBytes header;
    CkBytes payload;
    if (!take_entry(&entry, &header, &payload))
        return damaged(error, "an entry runs past the end");
    const uint32_t flags = ck_bytes_word_at(header, ENTRY_FLAGS_AT);
    g_autofree char *id = g_strdup_printf("sm_%u%s", ck_bytes_word_at(header, ENTRY_SM_AT),
                                          flags & FLAG_THIS_GPU_ONLY ? "a"
                                          : flags & FLAG_THIS_FAMILY ? "f"
                                                                     : "");
    if (!(flags & (FLAG_LZ4 | FLAG_ZSTD)))
        return on_image(payload, id, data, error);

    if (!ck_bytes_slice(payload, 0, ck_bytes_word_at(header, ENTRY_PACKED_LENGTH_AT), &payload))
        return damaged(error, "its compressed data runs past the end");
    const uint64_t length = ck_bytes_number_at(header, ENTRY_PLAIN_LENGTH_AT, 8);
    g_autofree uint8_t *plain = ck_decompress(
        flags & FLAG_ZSTD ? CK_COMPRESSION_ZSTD : CK_COMPRESSION_LZ4, payload, length, NULL, error);
    return plain && on_image((CkBytes){plain, length}, id, data, error);
}
