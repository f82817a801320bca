/* Writes the results of a merge, so that two merges at once cannot undo each other. */
#pragma once

#include "tune/logic/merge_group.h"

typedef struct CkMergeOutput CkMergeOutput;

/* Waits until no other merge works on `path`, a folder or one file. Signals are held meanwhile. */
CkMergeOutput *ck_merge_output_open(const char *path, GError **error);
void ck_merge_output_close(CkMergeOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkMergeOutput, ck_merge_output_close)

/* Writes those of the finished CkMergeGroup that the output lacks, and moves their figures to
 * `summary`. Writes nothing if a file is no longer what its group found there. */
bool ck_merge_output_write(CkMergeOutput *output, const GPtrArray *groups, CkMergeSummary *summary,
                           GError **error);
