/* Slurm's queue, through squeue and scancel. Nothing here needs accounting. */
#pragma once

#include "base/error.h"

typedef enum {
    CK_SLURM_PENDING,
    CK_SLURM_RUNNING, /* or in any other state in which its processes may exist */
    CK_SLURM_ENDED,
} CkSlurmPhase;

/* A plain job, or one element of an array. */
typedef struct {
    const char *id; /* of the whole array */
    unsigned index; /* 0 for a plain job */
    CkSlurmPhase phase;
    const char *state;  /* Slurm's word, such as "NODE_FAIL" */
    const char *reason; /* why it waits, such as "Priority" */
    const char *node;   /* where it runs or ran; may be "" */
    const char *name;
} CkSlurmJob;

typedef struct {
    GArray *jobs;  /* of CkSlurmJob: those asked for, with the ended ones that Slurm remembers */
    unsigned live; /* all of the user's jobs that have not ended, which submit limits count */
    const char *prefix;
    GStringChunk *strings;
} CkSlurmQueue;

/* The user's jobs whose names start with `prefix`, from a single squeue. */
CkSlurmQueue *ck_slurm_queue_read(const char *prefix, GError **error);
/* Its steps: an empty queue, and a line of "ID|INDEX|STATE|REASON|NODE|NAME". Others are skipped.
 */
CkSlurmQueue *ck_slurm_queue_new(const char *prefix);
void ck_slurm_queue_add_line(CkSlurmQueue *queue, const char *line);
void ck_slurm_queue_free(CkSlurmQueue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkSlurmQueue, ck_slurm_queue_free)

/* Cancels whole jobs and arrays. Does nothing when `ids` is empty. */
bool ck_slurm_cancel(const GPtrArray *ids, GError **error);
