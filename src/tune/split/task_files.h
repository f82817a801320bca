/* Writes the tasks of a split, each file whole. */
#pragma once

#include "tune/split/split.h"

/* DIR/<task><extension>. The caller frees it. */
char *ck_split_task_path(const CkSplitPlan *plan, const char *dir, guint index);

/* Writes those files, in a folder that the user may keep others in. It replaces and removes only
 * unchanged tasks of an earlier split, and writes nothing if another file has a task's name.
 * Of the files numbered past the last task, the paths join `removed` or `left`. */
bool ck_split_write_flat(const CkSplitPlan *plan, const char *dir, GPtrArray *removed,
                         GPtrArray *left, GError **error);
