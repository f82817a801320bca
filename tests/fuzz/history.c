#include "sched/history.h"
#include "base/fd.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(CkFd) file = memfd_create("history", 0);
    g_assert_true(ck_fd_write(file, (const char *)data, size));
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_autoptr(CkHistory) history = ck_history_open(path, NULL);
    g_autoptr(GArray) sizes = ck_history_sizes(history);
    const uint64_t largest = sizes->len ? g_array_index(sizes, uint64_t, 0) : 0;
    g_assert_cmpuint(ck_history_guess(history, "a.o"), <=, largest + 1);
    return 0;
}
