#include "format/input.h"

#include "base/path.h"
#include "base/text.h"

#include <sys/stat.h>
#include <zlib.h>

#define CHUNK_BYTES (128 * 1024)

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gzFile, gzclose, NULL)

char *ck_input_find(const char *dir, const char *name)
{
    g_autofree char *plain = g_build_filename(dir, name, NULL);
    if (ck_is_file(plain))
        return g_steal_pointer(&plain);
    g_autofree char *gzipped = g_strconcat(plain, ".gz", NULL);
    return ck_is_file(gzipped) ? g_steal_pointer(&gzipped) : NULL;
}

static bool check_stream(gzFile file, const char *path, uint64_t most_expanded, GError **error)
{
    int code = Z_OK;
    gzerror(file, &code);
    if (code == Z_ERRNO)
        return ck_fail_errno(error, "cannot read %s", path);
    if (code != Z_OK)
        return ck_fail(error, CK_ERROR_FORMAT, "%s is %s", path,
                       code == Z_BUF_ERROR ? "truncated: its gzip data ends early"
                                           : "damaged: its gzip data cannot be decompressed");
    if (gzdirect(file) || (uint64_t)gztell(file) <= most_expanded)
        return true;
    g_autofree char *limit = ck_format_bytes(most_expanded);
    return ck_fail(error, CK_ERROR_LIMIT,
                   "%s expands beyond the limit of %s\nIf it is genuine, gunzip it first.", path,
                   limit);
}

bool ck_input_each_chunk(const char *path, CkChunkFunc on_chunk, void *data, GError **error)
{
    struct stat info;
    g_auto(gzFile) file = stat(path, &info) == 0 ? gzopen(path, "rbe") : NULL;
    if (!file)
        return ck_fail_errno(error, "cannot read %s", path);
    const uint64_t size = S_ISREG(info.st_mode) ? (uint64_t)info.st_size : CK_INPUT_ALLOWANCE;
    const uint64_t most_expanded = MAX(size * CK_INPUT_MAX_EXPANSION, CK_INPUT_ALLOWANCE);
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    for (;;) {
        const int length = gzread(file, chunk, CHUNK_BYTES);
        if (!check_stream(file, path, most_expanded, error))
            return false;
        if (length <= 0)
            return true;
        if (!on_chunk(chunk, (size_t)length, data, error))
            return false;
    }
}
