/* Reads the inputs of a merge one at a time, and folds each into the result that it belongs to. */
#pragma once

#include "tune/logic/merge_match.h"

typedef struct {
    GPtrArray *groups; /* of CkMergeGroup, in the order of their bases */

    CkMergeOptions options; /* private from here on */
    const char *output;
    GPtrArray *warnings;
    CkMergeIndex *index;
    GHashTable *places; /* output names, to their groups */
} CkMergePlan;

/* A file of `output` that is in a result's place becomes its base; NULL looks at none. `output`,
 * `warnings` and the inputs must outlive the plan. */
CkMergePlan *ck_merge_plan_new(const char *output, const CkMergeOptions *options,
                               GPtrArray *warnings);
void ck_merge_plan_free(CkMergePlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkMergePlan, ck_merge_plan_free)

/* Adds each CkMergeInput, the output's own files first, and finishes the groups. Writes nothing. */
bool ck_merge_plan_fold(CkMergePlan *plan, const GPtrArray *inputs, GError **error);
