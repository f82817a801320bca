#include "graph/products.h"

#include <string.h>

GArray *ck_products_list(CkManifest *manifest)
{
    GArray *products = g_array_new(FALSE, FALSE, sizeof(CkProduct));
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(queue, ck_manifest_node(manifest, "all"));
    for (guint next = 0; next < queue->len; next++) {
        const CkNode *node = queue->pdata[next];
        if (!node->step || !g_hash_table_add(seen, (gpointer)node))
            continue;
        g_auto(CkStepInputs) step = {0};
        ck_manifest_read_step(manifest, node->step, &step);
        if (step.compiles || g_str_has_suffix(node->path, ".a"))
            continue;
        const CkProduct product = {node, step.links_program};
        if (!step.is_phony && !strstr(node->path, "CMakeFiles/"))
            g_array_append_val(products, product);
        g_ptr_array_extend(queue, step.inputs, NULL, NULL);
    }
    return products;
}
