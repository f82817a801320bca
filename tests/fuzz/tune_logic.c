/* Merges the logic files that "%%" separates; the input's length picks the options. */
#include "format/yaml_write.h"
#include "tune/logic/merge_group.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const CkMergeOptions options = {.force = size & 1, .no_trim = size & 2, .tags = size & 4};
    g_autofree char *input = g_strndup((const char *)data, size);
    g_auto(GStrv) texts = g_strsplit(input ? input : "", "%%", 4);
    g_autoptr(GPtrArray) groups = ck_merge_groups_new();
    for (size_t i = 0; texts[i]; i++) {
        CkYamlDoc *doc = ck_yaml_parse(texts[i], strlen(texts[i]), i < 2 ? "a" : "b", NULL);
        CkLogic *logic = doc ? ck_logic_new(doc, NULL) : NULL;
        if (logic)
            ck_merge_groups_add(groups, logic, &options, NULL);
    }
    for (guint i = 0; i < groups->len; i++) {
        const CkMergeGroup *group = groups->pdata[i];
        g_auto(CkMergedFile) file = {0};
        g_autoptr(GString) text = g_string_new(NULL);
        ck_yaml_append(text, ck_fold_finish(group->fold, &file));
    }
    return 0;
}
