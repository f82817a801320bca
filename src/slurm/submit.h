/* Submitting jobs, through sbatch and scontrol. */
#pragma once

#include "slurm/command.h"

/* The most elements that the site allows in one array; 1 where arrays are turned off. */
bool ck_slurm_array_limit(const char *cluster, unsigned *limit, GError **error);

/* An sbatch to add options and a script to. When ck itself runs in a job, that job's own
 * variables are kept from the new one. */
CkProc *ck_slurm_sbatch_new(const char *cluster);
/* Adds --output for a file in `dir`. Only `pattern` may hold Slurm's % symbols. */
void ck_slurm_add_output(CkProc *sbatch, const char *dir, const char *pattern);
/* Adds `nodes`, as "a,b", to those that `options` exclude. Does nothing when there are none. */
void ck_slurm_add_exclude(CkProc *sbatch, const GPtrArray *options, const char *nodes);
/* "afterany:ID:ID...", for at least one id. */
char *ck_slurm_after_any(const GPtrArray *ids);

/* Returns the job's id, or NULL. The error is CK_ERROR_LIMIT when only the number of jobs in the
 * queue stood in the way. --dry-run prints the command and returns "JOB". */
char *ck_slurm_submit(CkProc *sbatch, GError **error);

/* Whether nodes that are up could run the job, now or once they are free. `sbatch` has --test-only.
 * Fails when a full queue (CK_ERROR_LIMIT) or a silent controller leaves the question open. */
bool ck_slurm_could_run(CkProc *sbatch, bool *could, GError **error);

/* Lets a job that was submitted with --hold start once all of `after` (ids) have ended. */
bool ck_slurm_release(const char *cluster, const char *id, const GPtrArray *after, GError **error);
