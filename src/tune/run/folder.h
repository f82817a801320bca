/* The folder of a tuning run. Tasks/, Results/, Logs/ and Image/ are laid out as Tensile's own
 * cluster driver has them; ck's records are in .ck/. */
#pragma once

#include "base/error.h"
#include "base/fd.h"
#include "tune/logic/merge_inputs.h"

#define CK_TUNE_STATE_DIR ".ck"
#define CK_TUNE_FINAL_DIR "Results/Final"
#define CK_TUNE_DRIVER_LOG "Logs/runBenchmark.log"

typedef struct {
    char *name;
    double cost; /* an estimate, relative to the other tasks */
} CkRunTask;

/* What is settled when a run is created. Only a new path changes any of it: see run_place.h. */
typedef struct {
    char *dir;            /* absolute */
    char *home;           /* what `dir` was when the run was last saved */
    gint64 saved;         /* when that was, by the file system's clock */
    GPtrArray *ids;       /* these mark its Slurm jobs and containers; new ones get the last */
    char *config;         /* the file name of its config, of which .ck/ has a copy */
    unsigned task_size;   /* --task-size, or 0 */
    unsigned task_count;  /* --tasks, or 0 */
    bool makes_logic;     /* the config has LibraryLogic */
    bool allows_failures; /* the config turns ExitOnFails off */
    GArray *tasks;        /* of CkRunTask */
} CkTuneRun;

bool ck_tune_is_run_folder(const char *dir);
CkTuneRun *ck_tune_run_open(const char *dir, GError **error);
void ck_tune_run_free(CkTuneRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkTuneRun, ck_tune_run_free)

/* Appends the paths of the finished tasks' logic files to `files`, in task order, and the names of
 * all other tasks to `missing`. Both arrays own their strings. */
bool ck_tune_run_results(const CkTuneRun *run, GPtrArray *files, GPtrArray *missing,
                         GError **error);

/* A run with no tasks yet. Saving it is what makes the folder a run's. */
CkTuneRun *ck_tune_run_new(const char *dir);
bool ck_tune_run_save(CkTuneRun *run, GError **error);

const char *ck_tune_run_id(const CkTuneRun *run);
const CkRunTask *ck_tune_run_task(const CkTuneRun *run, guint task);

/* Paths, which the caller frees: one below the run's folder, one below its .ck/, and a task's own
 * folder in `area`, which is "Tasks", "Results" or "Logs". */
char *ck_tune_run_path(const CkTuneRun *run, const char *name);
char *ck_tune_state_path(const CkTuneRun *run, const char *format, ...) G_GNUC_PRINTF(2, 3);
char *ck_tune_task_dir(const CkTuneRun *run, const char *area, guint task);
char *ck_tune_task_log(const CkTuneRun *run, guint task);

/* Whoever starts tasks or merges holds this lock. Gives up after `seconds`. */
bool ck_tune_run_lock(const CkTuneRun *run, double seconds, CkFd *lock, GError **error);
bool ck_tune_run_is_locked(const CkTuneRun *run);

/* Facts that an empty file stands for, so that every machine that sees the folder can tell. */
typedef enum {
    CK_MARK_CANCELLED,
    CK_MARK_MERGED, /* Results/Final holds every task's result */
} CkRunMark;

bool ck_tune_run_marked(const CkTuneRun *run, CkRunMark mark);
bool ck_tune_run_mark(const CkTuneRun *run, CkRunMark mark, bool set, GError **error);

/* Fails once the folder was moved or removed, even if another run has taken its place. */
bool ck_tune_run_check_in_place(const CkTuneRun *run, GError **error);
/* Fails once ck was interrupted, the run cancelled, or its folder taken away. */
bool ck_tune_run_check_going(const CkTuneRun *run, GError **error);
