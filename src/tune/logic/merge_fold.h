/* Folds logic files of one kind into the first, each in time that depends on its own size only. */
#pragma once

#include "tune/logic/logic.h"
#include "tune/logic/merge_options.h"
#include "tune/logic/merge_summary.h"

typedef struct CkFold CkFold;

/* `base` must outlive the fold. */
CkFold *ck_fold_new(const CkLogic *base, const CkMergeOptions *options, GError **error);
void ck_fold_free(CkFold *fold);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkFold, ck_fold_free)

/* Copies what it keeps of `incoming`. */
bool ck_fold_add(CkFold *fold, const CkLogic *incoming, GError **error);

/* Whether a file had several kinds of solution for one size, which only --tags keeps apart. */
bool ck_fold_needs_tags(const CkFold *fold);

/* Whether the fold has a row for every size of `other`. */
bool ck_fold_covers(const CkFold *fold, const CkLogic *other);

/* The merged file, whose nodes belong to `base`. Fills in the counts, gains and changes. */
const CkYaml *ck_fold_finish(CkFold *fold, CkMergedFile *file);
