#include "builder/ninja_output.h"
#include "sched/launcher.h"

static void discard(int fd G_GNUC_UNUSED, const char *text G_GNUC_UNUSED)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const CkNinjaRequest request = {.view = &(CkBuildView){.write = discard}};
    g_autoptr(CkNinjaOutput) output = ck_ninja_output_new(&request, -1);
    output->expects_cancelled = size % 2;
    ck_ninja_output_feed(output, (const char *)data, size);
    ck_ninja_output_finish(output);
    g_assert_cmpuint(output->done, <=, output->total);

    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    ck_sched_ran_out_of_memory(1, text);
    return 0;
}
