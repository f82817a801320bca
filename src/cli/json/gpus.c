#include "cli/json/gpus.h"

#include "format/json.h"

void ck_json_print_gpus(const CkGpus *gpus)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    CkJson *list = ck_json_add_array(json, "gpus");
    for (guint i = 0; i < gpus->visible->len; i++) {
        const CkGpu *gpu = gpus->visible->pdata[i];
        CkJson *item = ck_json_add_object(list, NULL);
        ck_json_add_int(item, "index", i);
        ck_json_add_string(item, "vendor", gpu->vendor == CK_VENDOR_AMD ? "amd" : "nvidia");
        ck_json_add_string(item, "target", gpu->target);
        ck_json_add_string(item, "name", gpu->name);
        ck_json_add_string(item, "uuid", gpu->uuid);
        ck_json_add_string(item, "device", gpu->device);
        ck_json_add_int(item, "compute_units", gpu->compute_units);
    }
    ck_json_add_strings(json, "problems", gpus->problems);
    ck_json_print(json);
}
