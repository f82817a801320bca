/* Finds the group that a logic file belongs to, in time that does not grow with their number. */
#pragma once

#include "tune/logic/merge_group.h"

typedef struct CkMergeIndex CkMergeIndex;

CkMergeIndex *ck_merge_index_new(void);
void ck_merge_index_free(CkMergeIndex *index);
/* The group must outlive the index. */
void ck_merge_index_add(CkMergeIndex *index, CkMergeGroup *group);

/* Sets `*group`, to NULL when the file needs a new one. Fails when several would do. */
bool ck_merge_index_find(CkMergeIndex *index, const CkMergeInput *input, const CkLogic *logic,
                         CkMergeGroup **group, GError **error);

/* For a file that fits no group: one that it was surely meant for, but which states `key`, CUCount
 * or IsAPU, where the file does not. Else NULL. */
const CkMergeGroup *ck_merge_index_find_stating(CkMergeIndex *index, const CkMergeInput *input,
                                                const CkLogic *logic, const char *key);
