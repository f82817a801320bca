#pragma once

#include "tune/run/folder.h"

/* Moves the task's Results folder into .ck/tasks/, and forgets that the task was done. Of earlier
 * tries, only what Tensile wrote in one that failed is removed. */
bool ck_task_output_set_aside(const CkTuning *tuning, guint task, GError **error);

/* Readies empty folders for the task's next try, which follows try number `last`. A container that
 * outlived its job goes on writing to the files that were moved, where it does no harm. */
bool ck_task_output_renew(const CkTuning *tuning, guint task, unsigned last, GError **error);
