#include "graph/deps_log.h"

#define SIGNATURE "# ninjadeps\n"
#define IS_DEPS_RECORD 0x80000000U

/* After the signature and the version come records, each led by its size. One is a path, padded to
 * four bytes, and the complement of its number. The other is an output's number, its time in two
 * halves, and the numbers of its inputs; the last for an output counts. */
enum {
    VERSION = 4,
    FIELD = 4,
    DEPS_HEAD = 3 * FIELD,
};

struct CkDepsLog {
    GBytes *bytes;
    GPtrArray *nodes;    /* by the log's numbers */
    GHashTable *records; /* CkNode -> the record's size field */
};

static uint32_t field(const char *at)
{
    uint32_t value = 0;
    memcpy(&value, at, sizeof value);
    return value;
}

static bool read_record(CkDepsLog *log, CkManifest *manifest, const char *record, size_t size)
{
    const char *body = record + FIELD;
    if (field(record) & IS_DEPS_RECORD) {
        if (size < DEPS_HEAD || field(body) >= log->nodes->len)
            return false;
        g_hash_table_insert(log->records, log->nodes->pdata[field(body)], (gpointer)record);
        return true;
    }
    if (size <= FIELD || ~field(body + size - FIELD) != log->nodes->len)
        return false;
    g_autofree char *path = g_strndup(body, size - FIELD);
    g_ptr_array_add(log->nodes, ck_manifest_node(manifest, path));
    return true;
}

CkDepsLog *ck_deps_log_parse(GBytes *bytes, CkManifest *manifest)
{
    CkDepsLog *log = g_new(CkDepsLog, 1);
    *log = (CkDepsLog){g_bytes_ref(bytes), g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
    size_t length = 0;
    const char *data = g_bytes_get_data(bytes, &length);
    size_t offset = strlen(SIGNATURE) + FIELD;
    if (length < offset || length > CK_DEPS_LOG_MAX_BYTES ||
        memcmp(data, SIGNATURE, strlen(SIGNATURE)) != 0 || field(data + offset - FIELD) != VERSION)
        return log;
    while (length - offset >= FIELD) {
        const size_t size = field(data + offset) & ~IS_DEPS_RECORD;
        if (size > length - offset - FIELD || size % FIELD ||
            !read_record(log, manifest, data + offset, size))
            break;
        offset += FIELD + size;
    }
    return log;
}

CkDepsLog *ck_deps_log_load(const char *build_dir, CkManifest *manifest)
{
    g_autofree char *path = g_build_filename(build_dir, ".ninja_deps", NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
    return ck_deps_log_parse(bytes, manifest);
}

void ck_deps_log_free(CkDepsLog *log)
{
    g_bytes_unref(log->bytes);
    g_ptr_array_unref(log->nodes);
    g_hash_table_unref(log->records);
    g_free(log);
}

GPtrArray *ck_deps_log_find(const CkDepsLog *log, const CkNode *output, int64_t *mtime)
{
    const char *record = g_hash_table_lookup(log->records, output);
    if (!record)
        return NULL;
    const char *body = record + FIELD;
    const size_t size = field(record) & ~IS_DEPS_RECORD;
    *mtime = (int64_t)((uint64_t)field(body + 2 * FIELD) << 32 | field(body + FIELD));
    g_autoptr(GPtrArray) inputs = g_ptr_array_sized_new((guint)(size / FIELD));
    for (size_t offset = DEPS_HEAD; offset < size; offset += FIELD) {
        if (field(body + offset) >= log->nodes->len)
            return NULL;
        g_ptr_array_add(inputs, log->nodes->pdata[field(body + offset)]);
    }
    return g_steal_pointer(&inputs);
}
