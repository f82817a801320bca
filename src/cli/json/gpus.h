/* What `ck gpus` prints with --json. */
#pragma once

#include "host/gpu.h"

void ck_json_print_gpus(const CkGpus *gpus);
