#include "base/fd.h"
#include "compile_time/reader.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(CkFd) fd = memfd_create("trace", 0);
    g_assert_true(ck_fd_write(fd, (const char *)data, size));
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(GError) error = NULL;
    g_autoptr(CkCosts) costs = ck_time_trace_read(path, "trace", &error);
    if (costs) {
        const CkCost sum = ck_costs_sum(costs, CK_PASS_BOTH);
        g_assert_cmpuint(sum.template_us, <=, sum.total_us);
    } else {
        g_assert_nonnull(strstr(error->message, path));
    }
    return 0;
}
