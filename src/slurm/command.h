/* What all of Slurm's commands share. A `cluster` is a name, "" for the one that this machine
 * belongs to, or NULL for the one that the environment picks. */
#pragma once

#include "base/proc.h"

/* The program, aimed at `cluster`. */
CkProc *ck_slurm_command(const char *program, const char *cluster);

/* Defaults from the user's profile, such as SQUEUE_PARTITION, would hide jobs. */
void ck_slurm_unset_defaults(CkProc *proc, const char *prefix);

/* Whether a command failed for want of an answer. The controller may have acted all the same. */
bool ck_slurm_did_not_answer(const GError *failure);
