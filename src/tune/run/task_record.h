/* What is known of one task, kept in .ck/tasks/. Success has a file of its own, so that a late
 * report of another attempt can never undo it. */
#pragma once

#include "tune/run/folder.h"
#include "tune/run/identity.h"

#include <stdint.h>

typedef enum {
    CK_TASK_WAITING, /* never started, or stopped on request */
    CK_TASK_RUNNING,
    CK_TASK_FAILED,
    CK_TASK_DONE,
    CK_TASK_QUEUED, /* in Slurm's queue; never stored */
    CK_TASK_HELD,   /* there, until somebody releases it; never stored */
} CkTaskState;

enum {
    CK_TASK_STATES = CK_TASK_HELD + 1
};

/* Of the task's successful attempt, or else of its latest. */
typedef struct {
    CkTaskState state;
    unsigned attempt; /* from 1, over the whole life of the tuning */
    unsigned batch;   /* the Slurm submission that it came from, or 0 */
    int64_t started;  /* microseconds since 1970 */
    double seconds;
    char *host;
    CkTunerIdentity tuner;
    char *gpu;          /* its model; NULL when unknown */
    char *reason;       /* why it failed */
    bool never_started; /* it failed without being tried */
    bool repeats;       /* another try would fail alike */
    bool is_barren; /* done, with no files: its candidates hold no valid kernel, as `reason` says */
    bool is_unchecked;        /* its record does not say which sizes are missing */
    GPtrArray *files;         /* once done: the paths of its logic files */
    GPtrArray *missing_sizes; /* and those of its sizes that they lack, as "[64, 64, 1, 64]" */
} CkTaskRecord;

void ck_task_record_clear(CkTaskRecord *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkTaskRecord, ck_task_record_clear)

/* Replaces `*record`. A finished task whose logic files were since removed or cut short has failed.
 * RUNNING only says that no end was recorded. */
bool ck_task_record_read(const CkTuning *tuning, guint task, CkTaskRecord *record, GError **error);
bool ck_task_record_write(const CkTuning *tuning, guint task, const CkTaskRecord *record,
                          GError **error);
/* Makes the record that of a failure. */
void ck_task_record_fail(CkTaskRecord *record, const char *format, ...) G_GNUC_PRINTF(2, 3);
void ck_task_record_fail_unstarted(CkTaskRecord *record, const char *reason);

/* Says that the task need not be tried, or tried again, until the tuning is next started. */
bool ck_task_record_give_up(const CkTuning *tuning, guint task, const char *reason,
                            bool never_started, GError **error);
bool ck_task_records_try_again(const CkTuning *tuning, GError **error);

/* A file of the task's in .ck/tasks/. The caller frees the path. */
char *ck_task_state_path(const CkTuning *tuning, guint task, const char *ending);
/* The lock that an attempt holds while it runs. The caller frees the path. */
char *ck_task_lock_path(const CkTuning *tuning, guint task);

const char *ck_task_state_name(CkTaskState state);
