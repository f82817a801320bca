/* What every tuning image provides, and what it expects to be mounted. */
#pragma once

#define CK_TUNE_DEFAULT_IMAGE "tensile-tuning-cluster-executable:TEST"

#define CK_TUNE_ENTRY_POINT "/Tensile/bin/run.sh"
#define CK_TUNE_CLIENT "/Tensile/bin/tensile_client"
/* What TensileLite's build calls its client. */
#define CK_TUNE_LITE_CLIENT "tensilelite-client"

#define CK_TUNE_TASK_MOUNT "/TaskDir"
#define CK_TUNE_RESULT_MOUNT "/ResultDir"
#define CK_TUNE_LOG_MOUNT "/LogDir"
