#include "graph/deps_log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(CkManifest) manifest = ck_manifest_parse("/b", "", 0, NULL);
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(CkDepsLog) log = ck_deps_log_parse(bytes, manifest);
    int64_t mtime = 0;
    g_autoptr(GPtrArray) inputs = ck_deps_log_find(log, ck_manifest_node(manifest, "a.o"), &mtime);
    g_assert_true(!inputs || inputs->len <= size / 4);
    return 0;
}
