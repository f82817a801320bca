/* --launcher, for the commands that run the user's programs. */
#pragma once

#include "cli/context.h"

#define CK_LAUNCHER_OPTION                                       \
    {                                                            \
        .name = "launcher", .value = "'COMMAND'",                \
        .help = "Run under this, such as 'srun -p gpu --gpus 1'" \
    }

/* The arguments of the option, else of the setting, for ck_proc_put_in_front. Of strings; empty
 * when there is no launcher, and NULL on error. With any, leave the choice of GPUs to the launcher.
 */
GPtrArray *ck_cmd_launcher(CkContext *context, GError **error);
