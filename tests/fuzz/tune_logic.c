/* Merges the logic files that "%%" separates; the input's length picks the options. */
#include "base/text.h"
#include "tune/logic/merge_plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const CkMergeOptions options = {.force = size & 1,
                                    .no_trim = size & 2,
                                    .tags = size & 4,
                                    .prune = size & 8,
                                    .no_eff = size & 16,
                                    .cu_count = size & 32};
    g_autofree char *all = g_strndup((const char *)data, size);
    g_auto(GStrv) texts = g_strsplit(all ? all : "", "%%", 4);
    g_autoptr(GPtrArray) inputs = ck_merge_inputs_new();
    for (size_t i = 0; texts[i]; i++) {
        CkMergeInput *input = ck_merge_inputs_add_file(inputs, i < 2 ? "a" : "b");
        input->text = g_bytes_new(texts[i], strlen(texts[i]));
        input->is_base = i == 0;
        input->source = (guint)i;
    }
    g_autoptr(GPtrArray) warnings = ck_strings_new();
    g_autoptr(CkMergePlan) plan = ck_merge_plan_new(NULL, &options, warnings);
    ck_merge_plan_fold(plan, inputs, NULL);
    return 0;
}
