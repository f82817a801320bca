#include "kernel/bundle.h"

#include "base/parallel.h"
#include "base/text.h"
#include "format/decompress.h"

#define COMPRESSED_MAGIC "CCOB"

enum {
    NEWEST_COMPRESSED_VERSION = 3,
    DIGEST_BYTES = 8,
    MD5_BYTES = 16,
};

bool ck_is_bundle(CkBytes bytes)
{
    return ck_bytes_start_with(bytes, CK_BUNDLE_MAGIC) ||
           ck_bytes_start_with(bytes, COMPRESSED_MAGIC);
}

static bool damaged(GError **error, const char *detail)
{
    return ck_fail(error, CK_ERROR_FORMAT, "an offload bundle is truncated or damaged: %s", detail);
}

typedef struct {
    CkBytes id;
    CkBytes code;
} Entry;

/* Of Entry; NULL on error. `length` gets the bundle's own, as `bytes` may go on. */
static GArray *read_entries(CkBytes bytes, size_t *length, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
    CkBytes rest = bytes;
    CkBytes magic;
    uint64_t count = 0;
    bool intact = ck_bytes_take(&rest, strlen(CK_BUNDLE_MAGIC), &magic) &&
                  ck_bytes_equal(magic, CK_BUNDLE_MAGIC) && ck_bytes_take_number(&rest, 8, &count);
    uint64_t end = 0;
    uint64_t total = 0;
    for (; intact && count > 0; count--) {
        Entry entry;
        uint64_t offset = 0;
        uint64_t size = 0;
        uint64_t id_length = 0;
        /* Entries that overlap could make a small file list kernels without end. */
        intact = ck_bytes_take_number(&rest, 8, &offset) && ck_bytes_take_number(&rest, 8, &size) &&
                 ck_bytes_take_number(&rest, 8, &id_length) && id_length > 0 &&
                 ck_bytes_take(&rest, id_length, &entry.id) &&
                 ck_bytes_slice(bytes, offset, size, &entry.code) &&
                 (total += size) <= bytes.length;
        if (intact)
            g_array_append_val(entries, entry);
        end = MAX(end, offset + size);
    }
    if (!intact) {
        damaged(error, "its entries run past the end");
        return NULL;
    }
    *length = MAX(end, bytes.length - rest.length);
    return g_steal_pointer(&entries);
}

typedef struct {
    CkCompression method;
    uint64_t total_length; /* with the header; version 1 does not say, and has 0 */
    uint64_t plain_length;
    CkBytes digest;
    CkBytes packed; /* in version 1, with whatever follows */
} Compressed;

static bool read_compressed_header(CkBytes bytes, Compressed *header, GError **error)
{
    CkBytes rest = bytes;
    CkBytes magic;
    uint64_t version = 0;
    uint64_t method = 0;
    *header = (Compressed){0};
    if (!ck_bytes_take(&rest, strlen(COMPRESSED_MAGIC), &magic) ||
        !ck_bytes_take_number(&rest, 2, &version) || !ck_bytes_take_number(&rest, 2, &method))
        return damaged(error, "it ends within its header");
    if (version < 1 || version > NEWEST_COMPRESSED_VERSION || method > 1)
        return ck_fail(error, CK_ERROR_FORMAT,
                       "a compressed bundle has version %u and method %u: it is damaged, or newer "
                       "than this ck, which reads versions 1 to 3 with zlib or zstd",
                       (unsigned)version, (unsigned)method);
    header->method = method == 0 ? CK_COMPRESSION_ZLIB : CK_COMPRESSION_ZSTD;

    const size_t width = version == 3 ? 8 : 4;
    if ((version > 1 && !ck_bytes_take_number(&rest, width, &header->total_length)) ||
        !ck_bytes_take_number(&rest, width, &header->plain_length) ||
        !ck_bytes_take(&rest, DIGEST_BYTES, &header->digest))
        return damaged(error, "it ends within its header");
    header->packed = rest;
    const size_t header_length = bytes.length - rest.length;
    return version == 1 ||
           (header->total_length >= header_length &&
            ck_bytes_take(&rest, header->total_length - header_length, &header->packed)) ||
           damaged(error, "its compressed data runs past the end");
}

static bool measure_compressed(CkBytes bytes, size_t *length, GError **error)
{
    Compressed header;
    if (!read_compressed_header(bytes, &header, error))
        return false;
    *length = header.total_length;
    if (*length > 0)
        return true;
    g_autofree uint8_t *plain =
        ck_decompress(header.method, header.packed, header.plain_length, length, error);
    *length += (size_t)(header.packed.data - bytes.data);
    return plain != NULL;
}

static bool measure(CkBytes bytes, size_t *length, GError **error)
{
    if (ck_bytes_start_with(bytes, COMPRESSED_MAGIC))
        return measure_compressed(bytes, length, error);
    if (!ck_is_bundle(bytes))
        return damaged(error, "it does not start as one");
    g_autoptr(GArray) entries = read_entries(bytes, length, error);
    return entries != NULL;
}

bool ck_bundle_take(CkBytes *rest, CkBytes *bundle, GError **error)
{
    size_t length = 0;
    if (!measure(*rest, &length, error))
        return false;
    ck_bytes_take(rest, length, bundle);
    ck_bytes_skip_zeros(rest);
    return true;
}

static bool read_plain(CkBytes bundle, CkImageFunc on_image, void *data, GError **error)
{
    size_t length = 0;
    g_autoptr(GArray) entries = read_entries(bundle, &length, error);
    for (guint i = 0; entries && i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        if (ck_bytes_start_with(entry->id, "host-"))
            continue;
        g_autofree char *id = g_strndup((const char *)entry->id.data, entry->id.length);
        if (!on_image(entry->code, id, data, error)) {
            g_autofree char *printable_id = ck_printable(id);
            g_prefix_error(error, "in %.80s, ", printable_id);
            return false;
        }
    }
    return entries != NULL;
}

typedef struct {
    CkBytes plain;
    CkBytes digest;
    bool is_intact;
    CkImageFunc on_image;
    void *data;
    bool was_read;
    GError *error;
} Expanded;

/* Clang's zstd streams carry no checksum of their own, so damage could pass for other figures. */
static bool has_digest(CkBytes plain, CkBytes digest)
{
    g_autoptr(GChecksum) md5 = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(md5, plain.data, (gssize)plain.length);
    uint8_t actual[MD5_BYTES];
    gsize length = sizeof actual;
    g_checksum_get_digest(md5, actual, &length);
    return memcmp(actual, digest.data, digest.length) == 0;
}

/* The two take about as long, so they run side by side. */
static void read_or_check(guint index, guint worker G_GNUC_UNUSED, void *data)
{
    Expanded *bundle = data;
    if (index == 0)
        bundle->was_read =
            read_plain(bundle->plain, bundle->on_image, bundle->data, &bundle->error);
    else
        bundle->is_intact = has_digest(bundle->plain, bundle->digest);
}

bool ck_bundle_each(CkBytes bundle, CkImageFunc on_image, void *data, GError **error)
{
    if (!ck_bytes_start_with(bundle, COMPRESSED_MAGIC))
        return read_plain(bundle, on_image, data, error);

    Compressed header;
    if (!read_compressed_header(bundle, &header, error))
        return false;
    g_autofree uint8_t *expanded =
        ck_decompress(header.method, header.packed, header.plain_length, NULL, error);
    if (!expanded)
        return false;
    Expanded job = {
        {expanded, header.plain_length}, header.digest, .on_image = on_image, .data = data};
    ck_parallel_for(2, 2, read_or_check, &job);
    if (!job.is_intact) {
        g_clear_error(&job.error);
        return damaged(error, "its checksum is wrong");
    }
    if (!job.was_read)
        g_propagate_error(error, job.error);
    return job.was_read;
}
