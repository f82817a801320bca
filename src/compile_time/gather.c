#include "compile_time/gather.h"

#include "base/file.h"
#include "base/message.h"
#include "base/parallel.h"
#include "compile_time/reader.h"
#include "host/resources.h"

enum {
    /* With more, they only queue to add their results. */
    MOST_WORKERS = 16,
    /* The names in one finely grained trace can take this much. */
    WORKER_MIB = 256,
};

typedef struct {
    GPtrArray *files;
    CkPass pass;
    GMutex lock; /* for `sum` */
    CkCosts *sum;
} Work;

static void add_file(guint index, guint worker G_GNUC_UNUSED, void *data)
{
    Work *work = data;
    CkTimeTraceFile *file = work->files->pdata[index];
    g_autoptr(CkCosts) costs = ck_time_trace_read(file->path, file->name, &file->error);
    if (!file->expected && g_error_matches(file->error, CK_ERROR, CK_ERROR_NOT_FOUND))
        g_clear_error(&file->error);
    if (costs && ck_costs_sum(costs, work->pass).count > 0) {
        g_mutex_lock(&work->lock);
        ck_costs_add(work->sum, costs, work->pass);
        g_mutex_unlock(&work->lock);
    }
}

static guint count_workers(void)
{
    const guint cpus = ck_host_cpus();
    const CkMemory memory = ck_host_memory();
    const uint64_t fitting = memory.total ? memory.available / (WORKER_MIB * CK_MIB) : MOST_WORKERS;
    return (guint)MIN(cpus, MIN(fitting, MOST_WORKERS));
}

CkCosts *ck_costs_gather(const char *root, GPtrArray *files, CkPass pass, const char *where,
                         GError **error)
{
    g_autoptr(CkCosts) costs = ck_costs_new();
    Work work = {.files = files, .pass = pass, .sum = costs};
    g_mutex_init(&work.lock);
    ck_parallel_for(files->len, count_workers(), add_file, &work);
    g_mutex_clear(&work.lock);
    if (root)
        ck_costs_name_headers_from(costs, root);
    for (guint i = 0; i < files->len; i++) {
        const CkTimeTraceFile *file = files->pdata[i];
        if (file->error)
            ck_warn("left out: %s", file->error->message);
    }
    if (ck_costs_sum(costs, pass).count > 0)
        return g_steal_pointer(&costs);
    ck_error_set(error, CK_ERROR_NOT_FOUND, "no usable %s trace in %s",
                 pass == CK_PASS_BOTH ? "time" : ck_pass_names[pass], where);
    if (files->len == 0)
        ck_error_hint(error, "Compile with clang's -ftime-trace or nvcc's --fdevice-time-trace=-, "
                             "or run: ck build-analysis TARGET");
    return NULL;
}
