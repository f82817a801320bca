/* The CSV that Nsight Compute writes: the raw page, with a row for each dispatch, or the details
 * page, with a row for each metric. The program's own output may stand around it. */
#pragma once

#include "profile/read/dispatches.h"

#define CK_NCU_DURATION "gpu__time_duration.sum"
/* The duration that goes with the counters, where the times come from a run of their own. */
#define CK_NCU_REPLAY_DURATION "Replay_Duration"
#define CK_NCU_PEAK(counter) counter ".avg.pct_of_peak_sustained_elapsed"
#define CK_NCU_SHARED_BUSY \
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum.pct_of_peak_sustained_elapsed"
#define CK_NCU_WAITING(reason) "smsp__warp_issue_stalled_" reason "_per_warp_active.pct"
/* Of global memory, for "ld" or "st". */
#define CK_NCU_SECTORS(op) "l1tex__t_sectors_pipe_lsu_mem_global_op_" op ".sum"
#define CK_NCU_REQUESTS(op) "l1tex__t_requests_pipe_lsu_mem_global_op_" op ".sum"
#define CK_NCU_BYTES_USED(op) "smsp__sass_average_data_bytes_per_sector_mem_global_op_" op ".ratio"

/* Reads the dispatches, with those of the metrics in the set `wanted` that were recorded, in
 * nanoseconds and bytes. `system` gets gpu_model and gpu_arch, where the file has them. */
CkDispatches *ck_ncu_read(const char *path, GHashTable *wanted, GHashTable *system,
                          GPtrArray *warnings, GError **error);

/* Gives `dispatches` the times that the file at `path` has for the same launches. */
bool ck_ncu_take_times(CkDispatches *dispatches, const char *path, GPtrArray *warnings,
                       GError **error);
