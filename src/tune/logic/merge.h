/* Merges library logic files: for each size, the fastest solution that any of them has. */
#pragma once

#include "base/error.h"
#include "tune/logic/merge_options.h"
#include "tune/logic/merge_summary.h"

typedef struct {
    const char *path; /* a logic file, or a folder of them */
    GPtrArray *tasks; /* or, for a tuning, the paths of its tasks' logic files */
} CkMergeSource;

/* `sources` are in order, and the first is the base. `output` is a folder, made if need be, or the
 * one file to write if it ends in .yaml. What it holds in a result's place is merged into, never
 * replaced. Nothing is written unless every input is sound. */
CkMergeSummary *ck_merge(const CkMergeSource *sources, guint count, const char *output,
                         const CkMergeOptions *options, GError **error);

/* Merges a tuning's task results (paths) by Tensile's rules, into the folder `output`.
 * `checksums` (strings) are those in the summary of the last call. They tell the files that it
 * wrote, which are replaced, from those that the user has changed, which get only what is new. */
CkMergeSummary *ck_merge_tasks(const GPtrArray *tasks, const char *output,
                               const CkMergeOptions *options, const GPtrArray *checksums,
                               GError **error);

/* Whether the file is whole, valid library logic, with no impossible speed; the error says where it
 * is not. */
bool ck_merge_check_file(const char *path, GError **error);
