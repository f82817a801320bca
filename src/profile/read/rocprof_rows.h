/* What the readers of rocprof-compute's two layouts share. */
#pragma once

#include "profile/read/dispatches.h"

/* Stands for a duration that was lost when its timestamps were rounded. */
#define CK_DURATION_ROUNDED (-INFINITY)

/* Where a file has the fields that describe a dispatch; -1 where it lacks one. */
typedef struct {
    int id, name, grid, workgroup, start, end;
} CkDispatchColumns;

CkDispatchColumns ck_dispatch_columns_keep(CkCsv *csv);

/* Describes the current row. Without an id of its own, it gets the next free position. */
bool ck_dispatch_columns_read(const CkDispatchColumns *columns, const CkCsv *csv,
                              CkDispatches *dispatches, CkDispatch *dispatch, GError **error);
bool ck_dispatch_columns_duration(const CkDispatchColumns *columns, const CkCsv *csv,
                                  double *duration, GError **error);
