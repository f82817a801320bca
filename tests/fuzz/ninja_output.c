#include "builder/ninja_output.h"
#include "sched/launcher.h"

static void discard(int fd G_GNUC_UNUSED, const char *text G_GNUC_UNUSED)
{
}

static char *digest(int fd G_GNUC_UNUSED, const CkFailure *failure)
{
    return g_strdup(ck_failure_first_error(failure)->said.message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const CkNinjaRequest request = {.view = &(CkBuildView){.write = discard, .digest = digest},
                                    .short_errors = size % 3 != 0};
    g_autoptr(CkTree) tree = ck_tree_new(NULL, "/nonexistent");
    g_autoptr(CkNinjaOutput) output = ck_ninja_output_new(tree, &request, -1);
    output->expects_cancelled = size % 2;
    ck_ninja_output_feed(output, (const char *)data, size);
    ck_ninja_output_finish(output);
    g_assert_cmpuint(output->done, <=, output->total);

    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    ck_sched_ran_out_of_memory(1, text);
    return 0;
}
