/* Every task of a config must be a config of one group, with the sizes that it was given. */
#include "base/fd.h"
#include "tune/split/config.h"
#include "tune/split/split.h"

#include <sys/mman.h>

static void check_task(const CkSplitPlan *plan, guint index)
{
    g_autofree char *text = ck_split_task_text(plan, index);
    g_autoptr(GError) error = NULL;
    CkYamlDoc *doc = ck_yaml_parse(text, strlen(text), "task", &error);
    g_autoptr(CkConfig) task = doc ? ck_config_new(doc, &error) : NULL;
    if (!task)
        g_error("%s", error->message);
    g_assert_cmpuint(task->groups->len, ==, 1);
    const GArray *entries = g_array_index(task->groups, CkConfigGroup, 0).entries;
    g_assert_cmpfloat_with_epsilon(g_array_index(task->groups, CkConfigGroup, 0).kernels /
                                       ck_split_task(plan, index)->kernels,
                                   1, 1e-9);
    double sizes = 0;
    for (guint i = 0; i < entries->len; i++)
        sizes += g_array_index(entries, CkSizeEntry, i).sizes;
    g_assert_cmpfloat_with_epsilon(sizes / ck_split_task(plan, index)->sizes, 1, 1e-9);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(CkFd) fd = memfd_create("config", 0);
    g_assert_true(ck_fd_write(fd, (const char *)data, size));
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    const CkSplitOptions options = {.task_size = 2,
                                    .tasks = (int64_t)(size % 5),
                                    .by = size % 2 ? CK_SPLIT_BY_KERNELS : CK_SPLIT_BY_SIZES};
    g_autoptr(CkSplitPlan) plan = ck_split_plan(path, &options, NULL);
    for (guint i = 0; plan && i < plan->tasks->len; i++)
        check_task(plan, i);
    return 0;
}
