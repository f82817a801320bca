/* What the commands that measure on a GPU share. */
#pragma once

#include "cli/context.h"

#define CK_ALL_GPUS_OPTION                                                                    \
    {                                                                                         \
        .name = "all-gpus", .help = "Take every visible GPU, for a program that uses several" \
    }

/* How long to wait for a free GPU, by the settings. */
bool ck_cmd_gpu_wait(CkContext *context, int64_t *seconds, GError **error);
