/* The few figures that a diagnosis rests on, in the same terms for both vendors. */
#pragma once

#include "profile/read/workload.h"

typedef enum {
    /* How busy a unit is over the whole launch, in percent of its peak. */
    CK_FIGURE_DRAM,
    CK_FIGURE_L2,
    CK_FIGURE_L1, /* on NVIDIA this includes shared memory, which is the same hardware */
    CK_FIGURE_LDS,
    CK_FIGURE_COMPUTE, /* the busiest part, which the label names */
    CK_FIGURE_UNITS,

    CK_FIGURE_SM = CK_FIGURE_UNITS, /* NVIDIA's figure for compute, which counts loads too */
    CK_FIGURE_FILL,                 /* the workgroups, in percent of those that fit at once */
    CK_FIGURE_OCCUPANCY,            /* percent */
    CK_FIGURE_MOST_OCCUPANCY,       /* percent that the kernel's resources allow */
    CK_FIGURE_RESIDENT,             /* workgroups that fit on a CU; the label says why */
    CK_FIGURE_WAITING,              /* percent of the waves' time; the label says for what */
    CK_FIGURE_LDS_BYTES,
    CK_FIGURE_LOAD_BYTES, /* used of each 32-byte sector, where loads are scattered at all */
    CK_FIGURE_STORE_BYTES,
    CK_FIGURE_L1_ACCESSES, /* for each memory instruction of a wave */
    CK_FIGURE_REPLAY_TIME, /* ns with empty caches, where the times are with warm ones */
    CK_FIGURE_COUNT,
} CkFigure;

typedef struct {
    double values[CK_FIGURE_COUNT]; /* medians over the launches; NAN when unknown */
    const char *labels[CK_FIGURE_COUNT];
    bool lacks_pipe; /* the figure for compute leaves out a part that was not counted */
} CkFigures;

/* The formulas for one recording's GPU. Borrows the workload, which need not have been read. */
typedef struct CkFigureFormulas CkFigureFormulas;

CkFigureFormulas *ck_figure_formulas_new(const CkWorkload *workload);
void ck_figure_formulas_free(CkFigureFormulas *formulas);
/* Adds the counters that they read to a set. */
void ck_figure_formulas_list_counters(const CkFigureFormulas *formulas, GHashTable *names);

/* `rows` is of guint. */
CkFigures ck_figures_evaluate(const CkFigureFormulas *formulas, const GArray *rows);
/* Adds to `names` (strings) the counters and `$values` that the recording lacks for `figure`. */
void ck_figure_list_missing(const CkFigureFormulas *formulas, CkFigure figure, GPtrArray *names);
