/* The command that runs one task, under each runtime. */
#pragma once

#include "host/gpu.h"
#include "tune/run/options.h"

typedef struct {
    /* To be started in a process group of its own. It ends, with all its processes and its
     * container, when its stdin closes: that happens however its parent dies. */
    CkProc *proc;

    char *engine; /* private from here on */
    char *label;
    char *task_label;
    char *links_dir;
} CkLaunch;

/* `gpu` is NULL when none of `gpus` is AMD's. May first load the image into this machine's
 * engine. */
CkLaunch *ck_launch_new(const CkTuning *tuning, const CkTuningOptions *options, guint task,
                        const CkGpus *gpus, const CkGpu *gpu, GError **error);
/* After a process that ended abruptly: its container may have outlived it. */
void ck_launch_clean_up(const CkLaunch *launch);
/* Before a retry. An attempt that was killed between making its container and starting it has left
 * one that never ends by itself. */
void ck_launch_clean_up_earlier(const CkLaunch *launch);
void ck_launch_free(CkLaunch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkLaunch, ck_launch_free)

/* Fails when Tensile itself would, after hours of compiling, on a path that it is given. */
bool ck_launch_check_paths(const CkTuning *tuning, const CkTuningOptions *options, GError **error);

/* Removes the tuning's containers from this machine's engine, if it uses one. */
void ck_launch_remove_containers(const CkTuning *tuning, const CkTuningOptions *options);

/* This machine's GPUs. Fails when it has AMD GPUs but the environment hides them all. In a Slurm
 * job it first reduces ck's own environment to the one mask that ROCm needs. */
CkGpus *ck_launch_find_gpus(GError **error);
/* Keeps this machine's GPU masks from a child that will run on another. */
void ck_launch_unset_masks(CkProc *proc);
