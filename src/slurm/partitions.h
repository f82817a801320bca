/* Which partitions admit a job. Slurm's reason for a job in several tells of only one, and sbatch
 * --test-only looks at neither their time limits nor whom they allow. */
#pragma once

#include "slurm/queue.h"

/* Those of a waiting job's partitions whose rules do not bar it, as "a,b"; "" when all do. One that
 * Slurm does not describe counts as open. The caller frees the text. */
char *ck_slurm_open_partitions(const char *cluster, const CkSlurmJob *job);
