/* Keeps `ck tune merge -o shipped new` from losing what is only in `shipped`. */
#pragma once

#include "tune/logic/merge_group.h"

/* Before `text`, the result of `group`, replaces the file `path`: unless that is among `inputs` or
 * the result has all its sizes, copies it to an unused name and adds a line to `warnings`. */
bool ck_merge_back_up(const char *path, const CkMergeGroup *group, const GString *text,
                      const GPtrArray *inputs, GPtrArray *warnings, GError **error);
