#include "graph/manifest.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(CkManifest) manifest = ck_manifest_parse("/b", (const char *)data, size, NULL);
    const CkNode *node = manifest ? ck_manifest_node(manifest, "a") : NULL;
    if (node && node->step) {
        g_auto(CkStepInputs) inputs = {0};
        ck_manifest_read_step(manifest, node->step, &inputs);
        g_assert_cmpuint(inputs.inputs->len + inputs.order_only->len, <=, size);
        g_free(ck_manifest_command(manifest, node->step));
    }
    return 0;
}
