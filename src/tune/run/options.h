/* How a tuning's tasks are run. Each `ck tune run` stores its options in the tuning's folder, where
 * the tasks and the next `ck tune run` read them. */
#pragma once

#include "tune/logic/merge.h"
#include "tune/run/folder.h"
#include "tune/run/identity.h"

#include <stdint.h>

typedef enum {
    CK_RUNTIME_DOCKER,
    CK_RUNTIME_PODMAN,
    CK_RUNTIME_APPTAINER,
    CK_RUNTIME_PYXIS,
    CK_RUNTIME_NONE,
} CkRuntime;

/* By CkRuntime, ending with NULL. */
extern const char *const ck_runtime_names[];

/* Strings may be NULL, and a number is 0 when unset. */
typedef struct {
    CkRuntime runtime;
    char *engine;     /* the command for Docker or Podman */
    char *image;      /* as the user named it: in the engine, or an absolute path */
    char *image_id;   /* in the engine, when known */
    char *image_file; /* what the runtime reads, when that is a file */
    char *tensile;    /* the program, with no container */
    char *client;
    char *module;          /* the file of TensileLite's rocisa */
    CkTunerIdentity tuner; /* when the tuning was last started */
    GPtrArray *container_args;
    GPtrArray *tensile_args;

    int64_t retries;
    int64_t timeout; /* seconds */
    int64_t throttle;
    char *gpus;       /* local ones, as "0,2" */
    int64_t gpu_wait; /* seconds for one of them to come free */

    bool slurm;
    char *cluster; /* as for ck_slurm_command */
    char *partition;
    char *account;
    char *time;
    char *gres;
    int64_t cpus;
    int64_t max_submit;
    int64_t poll_ms;
    GPtrArray *sbatch_args;
    char *program;       /* the copy of ck that the nodes run */
    int64_t first_batch; /* attempts in earlier submissions do not count against `retries` */

    CkMergeOptions merge;
    bool partial;
} CkTuningOptions;

CkTuningOptions *ck_tuning_options_new(void);
/* The defaults when the tuning has stored none. */
CkTuningOptions *ck_tuning_options_load(const CkTuning *tuning, GError **error);
bool ck_tuning_options_save(const CkTuningOptions *options, const CkTuning *tuning, GError **error);
void ck_tuning_options_free(CkTuningOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkTuningOptions, ck_tuning_options_free)

static inline bool ck_runtime_is_engine(CkRuntime runtime)
{
    return runtime == CK_RUNTIME_DOCKER || runtime == CK_RUNTIME_PODMAN;
}

/* Frees the old string and takes the new. */
static inline void ck_tuning_option_take(char **field, char *value)
{
    g_free(*field);
    *field = value;
}
