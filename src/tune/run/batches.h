/* Which task each element of a tuning's Slurm arrays stands for. A batch is one array. Its list of
 * tasks is stored before sbatch runs and its number is in the job's name, so ck can be killed at
 * any moment and still recognise every job in the queue. */
#pragma once

#include "slurm/queue.h"
#include "tune/run/progress.h"

typedef struct {
    unsigned batch; /* its latest, or 0 */
    unsigned tries; /* the batches that hold it, from `first_counted` on */
    const CkSlurmJob
        *slurm_job; /* after a poll: its live job, else its latest if Slurm remembers it */
} CkTaskSubmission;

typedef struct {
    const CkTuning *tuning;
    unsigned first_counted;
    unsigned last;           /* the highest number so far; batches count from 1 */
    GHashTable *lists;       /* number -> GArray of guint */
    GHashTable *avoided;     /* number -> the nodes that it stays off, as "a,b" */
    CkTaskSubmission *tasks; /* one for each task */

    /* After a poll: */
    CkSlurmQueue *queue;
    GPtrArray *live;          /* ids of all the tuning's jobs that have not ended */
    GPtrArray *arrays;        /* of those, the arrays of tasks */
    GPtrArray *continuations; /* and the waiting jobs that carry on a detached tuning */
    bool pending;             /* some task waits in the queue */
    bool continuation_running;
    bool continuation_waits; /* and is neither held nor unable to start */
} CkBatches;

CkBatches *ck_batches_load(const CkTuning *tuning, unsigned first_counted, GError **error);
void ck_batches_free(CkBatches *batches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkBatches, ck_batches_free)

/* Asks Slurm, once for the whole tuning. */
bool ck_batches_poll(CkBatches *batches, const char *cluster, GError **error);
bool ck_batches_task_is_live(const CkBatches *batches, guint task);
/* What scancel calls the job of a task that has one. */
char *ck_batches_element_id(const CkBatches *batches, guint task);
/* Whether the poll found a job of that batch. */
bool ck_batches_was_seen(const CkBatches *batches, unsigned batch);
/* A task's job that has this prospect, and its batch; or NULL. */
const CkSlurmJob *ck_batches_find_stuck(const CkBatches *batches, CkSlurmProspect prospect,
                                        unsigned *batch);
char *ck_batches_why_stuck(const CkSlurmJob *slurm_job);
/* Marks the unfinished tasks that have a live job as queued, held or running. */
void ck_batches_show_live(const CkBatches *batches, CkTuningProgress *progress);
/* Why a task with no live job did not finish, or NULL when its own record tells best. */
char *ck_batches_why_ended(const CkBatches *batches, guint task, const CkTaskRecord *record);

/* The nodes that the task's latest job stayed off; "" for none. */
const char *ck_batches_avoided(const CkBatches *batches, guint task);

/* Stores the list for the next batch and returns its number, or 0. Once sbatch has answered,
 * ck_batches_accept counts it or ck_batches_withdraw drops it. */
unsigned ck_batches_offer(CkBatches *batches, const guint *tasks, guint count, const char *avoided,
                          GError **error);
void ck_batches_accept(CkBatches *batches, unsigned batch);
void ck_batches_withdraw(CkBatches *batches, unsigned batch);

/* Batch 0 gives the name of a continuation. */
char *ck_batch_job_name(const CkTuning *tuning, unsigned batch);
bool ck_batch_find_task(const CkTuning *tuning, unsigned batch, unsigned element, guint *task,
                        GError **error);
