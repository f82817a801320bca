/* The kernel launches of one profile with their counters, whichever profiler recorded them. */
#pragma once

#include "format/csv.h"

#include <stdint.h>

#define CK_MAX_DISPATCHES 10000000

/* A counter that is read from a collection level's own file is called "LEVEL/COUNTER". */
#define CK_LEVEL_SEPARATOR '/'

/* A launch's sizes along x, y and z. Where a profiler gives only their product, that stands in x,
 * with 1 in the others. What is unknown is all 0. */
typedef struct {
    uint32_t workgroups[3];
    uint32_t threads[3]; /* of one workgroup */
} CkShape;

/* For grids that count threads, as AMD's do. Sizes that are not positive are unknown. */
CkShape ck_shape_of_threads(const double grid[3], const double workgroup[3]);
/* For grids that count workgroups, as NVIDIA's do. */
CkShape ck_shape_of_workgroups(const double grid[3], const double workgroup[3]);
/* How many there are; 0 when unknown. */
double ck_shape_workgroups(const CkShape *shape);

typedef struct {
    int64_t id;
    guint kernel;    /* index into `kernels` */
    double grid;     /* size of the launch, in what its profiler counts; 0 when unknown */
    double duration; /* ns; NAN when unknown */
    CkShape shape;
} CkDispatch;

typedef struct {
    GArray *rows;         /* of CkDispatch */
    GPtrArray *kernels;   /* names, exactly as recorded */
    GHashTable *counters; /* name -> GArray of double, one for each row; NAN where it has none */
    GHashTable *kernel_indices;
    GArray *totals;    /* of double: each kernel's ns, where no dispatch has its own; else NULL */
    const char *lacks; /* launches that are known to be missing, as "the kernels of ..."; or NULL */
} CkDispatches;

CkDispatches *ck_dispatches_new(void);
void ck_dispatches_free(CkDispatches *dispatches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkDispatches, ck_dispatches_free)

static inline CkDispatch *ck_dispatch_at(const CkDispatches *dispatches, guint row)
{
    return &g_array_index(dispatches->rows, CkDispatch, row);
}

/* Launches are of one kind when they have the same kernel and shape. These take CkDispatch. */
guint ck_dispatch_kind_hash(const void *dispatch);
gboolean ck_dispatch_kind_equal(const void *a, const void *b);
/* From a dispatch of each kind, borrowed, to the rows (a GArray of guint) of all of that kind. */
GHashTable *ck_dispatches_by_kind(const CkDispatches *dispatches);

/* The rest is for the readers. */

/* ck_csv_read, which also notes in `lacks` that the file may be truncated. */
bool ck_dispatches_read_csv(CkDispatches *dispatches, const char *path, const CkCsvFormat *format,
                            void *data, GPtrArray *warnings, GError **error);
/* The index of a kernel's name, which is added when it is new. */
guint ck_dispatches_kernel(CkDispatches *dispatches, const char *name);
/* G_MAXUINT when there is none of that name. */
guint ck_dispatches_find_kernel(const CkDispatches *dispatches, const char *name);
/* Appends a row. `csv` names the place when there are too many. */
bool ck_dispatches_add(CkDispatches *dispatches, const CkDispatch *dispatch, const CkCsv *csv,
                       GError **error);
/* The values of a counter, which is added when it is new. */
GArray *ck_dispatches_counter(CkDispatches *dispatches, const char *name);
void ck_counter_set(GArray *counter, guint row, double value);

/* A column of a file that holds a counter's values, to be multiplied by `scale`. */
typedef struct {
    int column;
    GArray *counter;
    double scale;
} CkCounterColumn;

/* Sets the counter's value for `row` from the current row of `csv`. */
bool ck_counter_read(const CkCounterColumn *source, const CkCsv *csv, guint row, GError **error);
/* The same for each of `sources` (CkCounterColumn). */
bool ck_counters_read(const GArray *sources, const CkCsv *csv, guint row, GError **error);

/* Leaves only `rows` (of guint), in that order. */
void ck_dispatches_rearrange(CkDispatches *dispatches, const GArray *rows);
/* Fills every counter up to the last row, drops those with no value at all, and adds the
 * timestamps. These run from 0 to the duration: a double cannot hold the recorded ones. */
void ck_dispatches_finish(CkDispatches *dispatches);
