#include "testing/gpus.h"

#include "base/text.h"
#include "tree/gpus.h"

GPtrArray *ck_test_gpu_masks(const CkTree *tree)
{
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    g_autoptr(GPtrArray) chosen = ck_tree_gpus(tree, gpus);
    GPtrArray *masks = ck_strings_new();
    for (guint i = 0; gpus->visible->len > 1 && i < chosen->len; i++) {
        g_autoptr(CkProc) pinned = ck_proc_new("", NULL);
        ck_gpu_pin(chosen->pdata[i], pinned);
        g_ptr_array_add(masks, ck_strings_join(pinned->env, "\n"));
    }
    return masks;
}

static bool mentions_mask(const GPtrArray *texts)
{
    for (guint i = 0; i < texts->len; i++)
        if (strstr(texts->pdata[i], "_VISIBLE_DEVICES") ||
            strstr(texts->pdata[i], "GPU_DEVICE_ORDINAL"))
            return true;
    return false;
}

static bool starts_ranks(const char *program, const CkTree *tree)
{
    static const char *const launchers[] = {"srun",    "jsrun",  "lrun",  "aprun",
                                            "prterun", "flux",   "ibrun", "torchrun",
                                            "orterun", "oshrun", NULL};
    g_autofree char *name = g_path_get_basename(program);
    return g_str_has_prefix(name, "mpiexec") || g_str_has_prefix(name, "mpirun") ||
           g_strv_contains(launchers, name) ||
           g_strcmp0(program, ck_tree_value(tree, "MPIEXEC_EXECUTABLE")) == 0;
}

bool ck_test_needs_all_gpus(const CkTest *test, const CkTree *tree)
{
    if (test->claims_resources || mentions_mask(test->command) ||
        mentions_mask(test->environment) || mentions_mask(test->environment_changes))
        return true;
    g_autoptr(GPtrArray) paths = ck_test_paths(test);
    for (guint i = 0; i < paths->len; i++)
        if (*(const char *)paths->pdata[i] && starts_ranks(paths->pdata[i], tree))
            return true;
    return false;
}
