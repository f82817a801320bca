/* Settings below the flags: the environment, then the project's .ck.ini, then the user's
 * config.ini. An empty value counts as unset. */
#pragma once

#include "base/error.h"
#include "base/user.h"

typedef enum {
    CK_SETTING_CONTAINER_NAME,
    CK_SETTING_IMAGE,
    CK_SETTING_ENGINE,
    CK_SETTING_NETWORK,
    CK_SETTING_GPUS,
    CK_SETTING_MOUNTS,
    CK_SETTING_CONTAINER_ENV,
    CK_SETTING_ENGINE_ARGS,
    CK_SETTING_CONTAINER_BINARY,
    CK_SETTING_BUILD_DIR,
    CK_SETTING_GPU_TARGET,
    CK_SETTING_PRESET,
    CK_SETTING_BUILD_TYPE,
    CK_SETTING_DTYPES,
    CK_SETTING_JOBS,
    CK_SETTING_MEMORY,
    CK_SETTING_PARALLEL_PASSES,
    CK_SETTING_TEST_TIMEOUT,
    CK_SETTING_LAUNCHER,
    CK_SETTING_GPU_WAIT,
    CK_SETTING_ANALYSIS_GRANULARITY,
    CK_SETTING_ROCPROF_BIN,
    CK_SETTING_ROCM_REQUIREMENTS,
    CK_SETTING_PROFILE_VENV,
    CK_SETTING_WORKLOAD_DIR,
    CK_SETTING_NCU_BIN,
    CK_SETTING_SLURM_PARTITION,
    CK_SETTING_SLURM_ACCOUNT,
    CK_SETTING_SLURM_TIME,
    CK_SETTING_COUNT,
} CkSetting;

typedef struct CkSettings CkSettings;

/* `root` is NULL outside a project. */
CkSettings *ck_settings_load(const char *root, GError **error);
void ck_settings_free(CkSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkSettings, ck_settings_free)

/* NULL when unset. Folders come back absolute: a relative one starts at the working directory
 * when it is from the environment, and at the project root when it is from a file. */
const char *ck_settings_get(const CkSettings *settings, CkSetting setting);

/* Where the value came from, for messages: "CK_JOBS", "build.jobs in /src/.ck.ini". */
const char *ck_settings_origin(const CkSettings *settings, CkSetting setting);
bool ck_settings_is_from_file(const CkSettings *settings, CkSetting setting);
/* From the .ck.ini, which may have come with a clone. */
bool ck_settings_is_from_project(const CkSettings *settings, CkSetting setting);

/* Adds "CK_NAME=value" for each setting that a ck inside a container could not find by itself. */
void ck_settings_export(const CkSettings *settings, GPtrArray *env);
