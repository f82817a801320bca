/* A reader for each format. Each adds the launches of one file to the trace, and says in the trace
 * which format that was. None asks for the environment or the command line that the file records.
 */
#pragma once

#include "format/sqlite.h"
#include "profile/read/gpu_trace.h"

/* A row for each dispatch, or each dispatch and counter, from rocprofv3 or rocprof. `name_title`
 * is that of the column with the kernels' names. */
bool ck_read_dispatch_csv(const char *path, const char *name_title, CkGpuTrace *trace,
                          GError **error);
/* A row for each kernel, from the same two. */
bool ck_read_statistics_csv(const char *path, CkGpuTrace *trace, GError **error);
bool ck_read_rocprofv3_json(const char *path, CkGpuTrace *trace, GError **error);
bool ck_read_pytorch_json(const char *path, CkGpuTrace *trace, GError **error);
bool ck_read_rocpd(CkSqlite *database, CkGpuTrace *trace, GError **error);
bool ck_read_nsys(CkSqlite *database, CkGpuTrace *trace, GError **error);

/* Names the GPU from the file that rocprofv3 writes beside the CSV file `path`, if that is there.
 */
void ck_read_agent_csv(const char *path, CkGpuTrace *trace);
