/* The input is the files of a run, parted by form feeds. Its first byte picks their names. */
#include "base/text.h"
#include "profile/comparison.h"
#include "profile/diagnosis.h"
#include "profile/read/ncu_findings.h"

#include <string.h>

static const char *const layouts[][4] = {
    {"pmc_perf.csv", "sysinfo.csv", "SQ_INST_LEVEL_LDS.csv", "definitions/metrics.yaml"},
    {"pmc_perf_0.csv", "pmc_perf_1.csv", "SQ_INST_LEVEL_LDS.csv", "sysinfo.csv"},
    {"results_0.csv", "results_1.csv", "sysinfo.csv", "profiling_config.yaml"},
    {"ncu.csv", "ck-run.json", "ncu-times.csv", "ncu-details.csv"},
};

static void write_files(const char *dir, const char *const names[4], const char *bytes, size_t size)
{
    for (int i = 0; i < 4 && names[i] && size > 0; i++) {
        const char *stop = memchr(bytes, '\f', size);
        const size_t length = stop ? (size_t)(stop - bytes) : size;
        g_autofree char *path = g_build_filename(dir, names[i], NULL);
        g_autofree char *parent = g_path_get_dirname(path);
        g_mkdir_with_parents(parent, 0700);
        g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
        bytes += length + (stop != NULL);
        size -= length + (stop != NULL);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autofree char *dir = g_dir_make_tmp("ck-fuzz-XXXXXX", NULL);
    write_files(dir, layouts[data[0] % G_N_ELEMENTS(layouts)], (const char *)data + 1, size - 1);

    static CkProfilePlaces places;
    if (!places.settings)
        places.settings = ck_settings_load(NULL, NULL);
    const CkMetricId all = {CK_BLOCK_ANY, CK_BLOCK_ANY, CK_BLOCK_ANY};
    g_autoptr(GArray) blocks = g_array_append_val(g_array_new(FALSE, FALSE, sizeof all), all);
    g_autoptr(GPtrArray) none = ck_strings_new();
    const CkAnalysisRequest request = {blocks, none, none, none, CK_PER_DEFAULT, NULL};
    g_autoptr(CkComparison) comparison = ck_comparison_new(&places, dir, dir, &request, 2, NULL);
    if (comparison) {
        const CkAnalysis *analysis = comparison->sides[0];
        g_free(ck_comparison_values(comparison, NULL, 0));
        ck_diagnosis_free(
            ck_diagnose(analysis, ck_hot_kernel_main_shape(analysis->kernels->pdata[0])));
        g_hash_table_unref(ck_ncu_findings_read(analysis->workload));
    }
    ck_remove_tree(dir, NULL);
    return 0;
}
