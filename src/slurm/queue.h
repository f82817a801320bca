/* Slurm's queue, through squeue and scancel. Nothing here needs accounting. */
#pragma once

#include "base/error.h"

typedef enum {
    CK_SLURM_PENDING,
    CK_SLURM_HELD,
    CK_SLURM_OTHER, /* suspended, between two states, or in one that ck does not know */
    CK_SLURM_RUNNING,
    CK_SLURM_ENDED,
} CkSlurmPhase;

/* A plain job, or one element of an array. */
typedef struct {
    const char *id; /* of the whole array */
    unsigned index; /* 0 for a plain job */
    CkSlurmPhase phase;
    const char *state;     /* Slurm's word, such as "NODE_FAIL" */
    const char *reason;    /* why it waits, such as "Priority" */
    const char *node;      /* where it runs or ran; may be "" */
    const char *partition; /* while it waits, all that it may run in, as "a,b" */
    const char *name;
} CkSlurmJob;

typedef enum {
    CK_SLURM_MAY_START,
    CK_SLURM_IN_DOUBT, /* Slurm gives this reason to jobs that do start, too */
    CK_SLURM_NEVER_STARTS,
} CkSlurmProspect;

/* Whether waiting can cure the reason for which a job waits. */
CkSlurmProspect ck_slurm_job_prospect(const CkSlurmJob *job);

typedef struct {
    GArray *jobs;  /* of CkSlurmJob: those asked for, with the ended ones that Slurm remembers */
    unsigned live; /* all of the user's jobs that have not ended, which submit limits count */
    const char *prefix;
    GStringChunk *strings;
    GHashTable *positions; /* "ID_INDEX" -> its place in `jobs`, from 1; 0 for one not asked for */
} CkSlurmQueue;

/* The user's jobs whose names start with `prefix`, from a single squeue. */
CkSlurmQueue *ck_slurm_queue_read(const char *cluster, const char *prefix, GError **error);
/* Its steps: an empty queue, and a line of "ID|INDEX|STATE|REASON|NODE|PARTITION|NAME". Others are
 * skipped. */
CkSlurmQueue *ck_slurm_queue_new(const char *prefix);
void ck_slurm_queue_add_line(CkSlurmQueue *queue, const char *line);
void ck_slurm_queue_free(CkSlurmQueue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkSlurmQueue, ck_slurm_queue_free)

/* Cancels whole jobs and arrays. Does nothing when `ids` is empty. */
bool ck_slurm_cancel(const char *cluster, const GPtrArray *ids, GError **error);
/* The same, sparing those that have begun. An id may be an element's, as "ID_INDEX". */
bool ck_slurm_cancel_pending(const char *cluster, const GPtrArray *ids, GError **error);
