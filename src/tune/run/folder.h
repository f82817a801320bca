/* The folder of a tuning. Tasks/, Results/, Logs/ and Image/ are laid out as Tensile's own
 * cluster driver has them; ck's records are in .ck/. */
#pragma once

#include "base/error.h"
#include "base/fd.h"
#include "format/json.h"
#include "tune/logic/merge_inputs.h"

#define CK_TUNE_STATE_DIR ".ck"
#define CK_TUNE_FINAL_DIR "Results/Final"
#define CK_TUNE_JOB_SCRIPT "enqueueTask.sh"
#define CK_TUNE_DRIVER_LOG "Logs/runBenchmark.log"

typedef struct {
    char *name;
    double cost;     /* an estimate, relative to the other tasks */
    int group;       /* equal in the tasks of one group of the config; -1 when unknown */
    unsigned number; /* in its name, and its records' names: its position, until an amendment */
} CkTuningTask;

/* What is settled when a tuning is created. Only a new path (place.h) or an amendment (amend.h)
 * changes any of it. */
typedef struct {
    char *dir;            /* absolute */
    char *home;           /* what `dir` was when the tuning was last saved */
    char *stamp;          /* what ck_tuning_stamp gave then; NULL from the first release */
    gint64 saved;         /* when that was, by the file system's clock */
    bool is_new_copy;     /* it was copied since, and so has no jobs */
    GPtrArray *ids;       /* these mark its Slurm jobs and containers; new ones get the last */
    char *config;         /* the file name of its config, of which .ck/ has a copy */
    unsigned task_size;   /* --task-size, or 0 */
    unsigned task_count;  /* --tasks, or 0 */
    bool by_kernels;      /* a group's tasks have the same sizes, and share its candidates */
    bool makes_logic;     /* the config has LibraryLogic */
    bool allows_failures; /* the config turns ExitOnFails off */
    unsigned amendments;  /* of its config, so far */
    GArray *tasks;        /* of CkTuningTask */
    CkJson *brief;        /* private */
} CkTuning;

bool ck_tuning_is_folder(const char *dir);
CkTuning *ck_tuning_open(const char *dir, GError **error);
/* For a process that runs one task, at a cost that does not grow with the others. Nothing is known
 * of a task until ck_tuning_name_task. */
CkTuning *ck_tuning_open_briefly(const char *dir, GError **error);
void ck_tuning_name_task(CkTuning *tuning, guint task);
void ck_tuning_free(CkTuning *tuning);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkTuning, ck_tuning_free)

/* A tuning with no tasks yet. Saving it is what makes the folder a tuning's. */
CkTuning *ck_tuning_new(const char *dir);
bool ck_tuning_save(CkTuning *tuning, GError **error);
/* Saves what is out of date, as after a move. */
bool ck_tuning_refresh(CkTuning *tuning, GError **error);

/* Whether a text file is missing, or as a power cut leaves it: empty, or with zeros in it. */
bool ck_tuning_file_is_lost(const char *path);
/* Writes a record so that it survives a power cut. */
bool ck_tuning_store(const CkJson *json, const char *path, GError **error);
/* Leaves `*json` NULL when there is no such record, or a power cut has torn it. */
bool ck_tuning_load_record(const char *path, int newest_format, CkJson **json, GError **error);

/* "INODE CTIME" of a folder in `dir` that is written only when its tuning begins: a move keeps
 * both, and a copy neither. NULL when there is no such folder. The caller frees it. */
char *ck_tuning_stamp(const char *dir);
const char *ck_tuning_id(const CkTuning *tuning);
/* What stands before the number in every task's name. The caller frees it. */
char *ck_tuning_task_stem(const CkTuning *tuning);
const CkTuningTask *ck_tuning_task(const CkTuning *tuning, guint task);

/* Paths, which the caller frees: one below the tuning's folder, one below its .ck/, and a task's
 * own folder in `area`, which is "Tasks", "Results" or "Logs". */
char *ck_tuning_path(const CkTuning *tuning, const char *name);
char *ck_tuning_state_path(const CkTuning *tuning, const char *format, ...) G_GNUC_PRINTF(2, 3);
char *ck_tuning_task_dir(const CkTuning *tuning, const char *area, guint task);
char *ck_tuning_task_config(const CkTuning *tuning, guint task);
char *ck_tuning_task_log(const CkTuning *tuning, guint task);
/* The last `lines` of that log; empty when there is none. */
GStrv ck_tuning_task_log_end(const CkTuning *tuning, guint task, size_t lines);

/* Whoever starts tasks or merges holds this lock. Gives up after `seconds`. */
bool ck_tuning_lock(const CkTuning *tuning, double seconds, CkFd *lock, GError **error);
bool ck_tuning_is_locked(const CkTuning *tuning);

/* Facts that an empty file stands for, so that every machine that sees the folder can tell. */
typedef enum {
    CK_MARK_CANCELLED,
    CK_MARK_MERGED, /* Results/Final holds every task's result */
} CkTuningMark;

bool ck_tuning_marked(const CkTuning *tuning, CkTuningMark mark);
bool ck_tuning_mark(const CkTuning *tuning, CkTuningMark mark, bool set, GError **error);

/* Fails once the folder was moved or removed, even if another tuning has taken its place. */
bool ck_tuning_check_in_place(const CkTuning *tuning, GError **error);
/* Fails once ck was interrupted, the tuning cancelled, or its folder taken away. */
bool ck_tuning_check_going(const CkTuning *tuning, GError **error);
