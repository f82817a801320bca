/* Sorts logic files into groups that may be merged: one architecture and problem type each. */
#pragma once

#include "tune/logic/merge_fold.h"

typedef struct {
    CkLogic *base;
    char *name; /* of its file */
    CkFold *fold;
    /* All that its files have stated: an old one may lack keys on which two newer ones disagree. */
    const CkYaml *problem_type;
    const CkYaml *library;
    bool ignores_references; /* a later file had range rules or tile selection */
} CkMergeGroup;

/* An array that owns its CkMergeGroup. */
GPtrArray *ck_merge_groups_new(void);

/* Folds the file into its group, or starts one. Takes `logic`, also when it fails. */
bool ck_merge_groups_add(GPtrArray *groups, CkLogic *logic, const CkMergeOptions *options,
                         GError **error);

/* "TransposeB (false, true)": the first thing that keeps the two apart, or NULL. */
char *ck_merge_group_difference(const CkMergeGroup *group, const CkLogic *logic);
