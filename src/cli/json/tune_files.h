/* What `ck tune split`, `merge` and `image` print with --json. */
#pragma once

#include "format/json.h"
#include "tune/image/build.h"
#include "tune/logic/merge_summary.h"
#include "tune/split/split.h"

/* Adds "files" and "warnings" to an object. */
void ck_json_add_merge(CkJson *object, const CkMergeSummary *summary);
/* The arrays are of strings. */
void ck_json_print_merge(const CkMergeSummary *summary, const GPtrArray *missing_tasks);
void ck_json_print_split(const CkSplitPlan *plan, const char *dir, const GPtrArray *removed);
/* `built` is NULL for an image that was only exported. */
void ck_json_print_image(const char *tag, const char *id, const CkBuiltImage *built,
                         const GPtrArray *exports);
