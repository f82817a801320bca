/* Every call that is counted must get a problem type whose kernels can run it. */
#include "base/fd.h"
#include "tune/log/selection.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char text[] =
        "BenchmarkProblems: [[{OperationType: GEMM, DataType: h, UseBias: 1}]]";
    g_auto(CkFd) fd = memfd_create("log", 0);
    g_assert_true(ck_fd_write(fd, (const char *)data, size));
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(CkTally) tally = ck_tally_new(~0U);
    if (!ck_tally_add_log(tally, path, NULL))
        return 0;
    g_autoptr(CkYamlDoc) template = ck_yaml_parse(text, strlen(text), "template", NULL);
    g_autoptr(GPtrArray) no_logic = g_ptr_array_new();
    g_autoptr(CkSelection) selection =
        ck_selection_new(tally, template, &(CkSelectionOptions){.logic = no_logic}, NULL);
    for (guint i = 0; i < selection->problems->len; i++) {
        const CkChosenProblem *problem = selection->problems->pdata[i];
        const CkGemmType kernels = ck_gemm_type_read(problem->type);
        for (guint j = 0; j < problem->sizes->len; j++)
            g_assert_true(ck_gemm_type_serves(
                &kernels, &g_array_index(problem->sizes, CkChosenSize, j).shape->gemm.type));
    }
    return 0;
}
