/* Carries a tuning over to a corrected config. No file moves: a task that the correction does not
 * alter keeps its name, an altered one gets a new name, and the others' results stay where they
 * are, no longer part of the tuning. */
#pragma once

#include "tune/run/folder.h"
#include "tune/split/split.h"

/* Gives each of `tasks` (CkTuningTask), which are those of `plan`, its name and number in `before`.
 * Returns how many are unaltered. */
guint ck_amend_name_tasks(const CkTuning *before, const CkSplitPlan *plan, GArray *tasks);
