/* What `ck gpus` prints with --json. */
#pragma once

#include "host/gpu_status.h"

/* Of CkGpuStatus, and of strings. */
void ck_json_print_gpus(const GArray *statuses, const GPtrArray *problems);
