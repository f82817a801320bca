/* Cuts a tuning config into tasks: whole configs of one problem, one group, and some of its sizes
 * or candidates. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define CK_SPLIT_DEFAULT_TASK_SIZE 10
#define CK_SPLIT_MAX_TASKS 1000000
#define CK_SPLIT_TASK_MARK "# A task written by ck tune split, format 1\n"

typedef enum {
    CK_SPLIT_BY_DEFAULT,
    CK_SPLIT_BY_SIZES,
    CK_SPLIT_BY_KERNELS, /* needs `tasks` */
} CkSplitWay;

/* From CK_SPLIT_BY_SIZES on, ending with NULL. */
extern const char *const ck_split_way_names[];

typedef struct {
    int64_t task_size; /* entries of ProblemSizes in a task; 0 for the default */
    int64_t tasks;     /* above 0: make this many tasks of like cost instead, where possible */
    CkSplitWay by;
} CkSplitOptions;

typedef struct {
    char *name;     /* "<config stem>_0007" */
    guint problem;  /* position in BenchmarkProblems, from 0 */
    guint group;    /* among that problem's groups, from 0 */
    double sizes;   /* with ranges counted out */
    double kernels; /* candidates, before Tensile drops the invalid ones */
    double cost;    /* an estimate, to compare with other tasks' */
} CkSplitTask;

typedef struct CkSplitSource CkSplitSource;

typedef struct {
    GArray *tasks;    /* of CkSplitTask, never empty */
    char *stem;       /* of the config's file name */
    char *extension;  /* of the config, with its dot; may be "" */
    bool makes_logic; /* false without LibraryLogic: tasks then leave nothing to merge */
    CkSplitSource *source;
} CkSplitPlan;

/* Reads and checks the whole config, and writes nothing. Equal input gives an equal plan. */
CkSplitPlan *ck_split_plan(const char *config_path, const CkSplitOptions *options, GError **error);
void ck_split_plan_free(CkSplitPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkSplitPlan, ck_split_plan_free)

static inline const CkSplitTask *ck_split_task(const CkSplitPlan *plan, guint index)
{
    return &g_array_index(plan->tasks, CkSplitTask, index);
}

/* The number of tasks with which a split by kernels would save much, or 0. Sets how many candidates
 * are compiled `now`, and would be `then`. */
guint ck_split_suggest_kernel_tasks(const CkSplitPlan *plan, const CkSplitOptions *options,
                                    double *now, double *then);

/* The YAML of one task. The caller frees it. */
char *ck_split_task_text(const CkSplitPlan *plan, guint index);
