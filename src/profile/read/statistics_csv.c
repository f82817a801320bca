/* Statistics have no time for any one dispatch. Each call becomes a dispatch without one, and the
 * kernel's total is kept beside them. */
#include "profile/read/trace_readers.h"

#include <math.h>

/* The statistics of API calls, of copies and of whole domains have the same columns. */
#define NO_KERNEL                                                                           \
    "^((__)?hip[A-Z]\\w*|hsa_\\w+|nccl[A-Z][A-Za-z]+|roctx\\w+|MEMORY_[A-Z_]+|[A-Z_]+_API|" \
    "KERNEL_DISPATCH|SCRATCH_MEMORY\\w*|Copy(Host|Device)To(Host|Device)|async-copy.*)$"

typedef struct {
    CkGpuTrace *trace;
    int name, calls, total;
    GRegex *no_kernel;
    guint rows, kernels;
    double total_so_far;
} Reader;

static bool take_header(CkCsv *csv, void *data, G_GNUC_UNUSED GError **error)
{
    Reader *reader = data;
    reader->name = ck_csv_keep_titled(csv, "Name");
    reader->calls = ck_csv_keep_titled(csv, "Calls");
    reader->total = ck_csv_keep_titled(csv, "TotalDurationNs");
    return true;
}

static bool take_row(CkCsv *csv, void *data, GError **error)
{
    Reader *reader = data;
    CkDispatches *dispatches = reader->trace->dispatches;
    double calls = 0;
    double total = 0;
    if (!ck_csv_number(csv, reader->calls, &calls, error) ||
        !ck_csv_number(csv, reader->total, &total, error))
        return false;
    if (!(calls >= 1 && calls == floor(calls) && total >= 0 && isfinite(total)))
        return ck_csv_fail(csv, error, CK_ERROR_FORMAT,
                           "Calls must be a whole number from 1, and TotalDurationNs a time");
    CkLaunch launch = ck_launch_unknown();
    launch.name = ck_csv_field(csv, reader->name);
    /* A sum that someone added in a spreadsheet. */
    if (g_ascii_strncasecmp(launch.name, "total", strlen("total")) == 0 && reader->rows > 0 &&
        calls == dispatches->rows->len && total == reader->total_so_far)
        return true;
    reader->total_so_far += total;
    reader->rows++;
    reader->kernels += !g_regex_match(reader->no_kernel, launch.name, 0, NULL);
    if (calls > CK_MAX_DISPATCHES - dispatches->rows->len)
        return ck_csv_fail(csv, error, CK_ERROR_LIMIT, "more than %d calls", CK_MAX_DISPATCHES);
    if (!ck_gpu_trace_add(reader->trace, &launch, error))
        return false;
    CkDispatch call = *ck_dispatch_at(dispatches, dispatches->rows->len - 1);
    for (guint i = 1; i < (guint)calls; i++) {
        call.id++;
        g_array_append_val(dispatches->rows, call);
    }
    g_array_set_size(dispatches->totals, dispatches->kernels->len);
    g_array_index(dispatches->totals, double, call.kernel) += total;
    return true;
}

bool ck_read_statistics_csv(const char *path, CkGpuTrace *trace, GError **error)
{
    static const char *const required[] = {"Name", "Calls", "TotalDurationNs", NULL};
    static const CkCsvFormat format = {required, take_header, .on_row = take_row};
    g_autoptr(GRegex) no_kernel = g_regex_new(NO_KERNEL, G_REGEX_RAW, 0, NULL);
    Reader reader = {trace, .no_kernel = no_kernel};
    trace->format = "kernel statistics";
    trace->dispatches->totals = g_array_new(FALSE, TRUE, sizeof(double));
    if (!ck_csv_read(path, &format, &reader, trace->warnings, error))
        return false;
    return reader.kernels > 0 || reader.rows == 0 ||
           ck_fail(error, CK_ERROR_FORMAT,
                   "%s seems to hold statistics of API calls or copies, not of kernels\n"
                   "Those of kernels are in *_kernel_stats.csv, or from rocprof in *.stats.csv.",
                   path);
}
