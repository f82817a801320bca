/* Folds logic files of one kind into the first, each in time that depends on its own size only. */
#pragma once

#include "tune/logic/logic.h"
#include "tune/logic/merge_options.h"
#include "tune/logic/merge_summary.h"

typedef struct CkFold CkFold;

typedef struct {
    guint source;        /* files of one source are taken to have one unit of speed */
    bool is_tuned;       /* a new result too, so it is stored and counted as later files are */
    bool keeps_all_rows; /* also those with an impossible speed, unless the merge prunes */
} CkBaseOrigin;

/* `base` and `file`, which gets the figures, must outlive the fold. */
CkFold *ck_fold_new(const CkLogic *base, CkBaseOrigin origin, const CkMergeOptions *options,
                    CkMergedFile *file, GError **error);
void ck_fold_free(CkFold *fold);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkFold, ck_fold_free)

/* Copies what it keeps of `incoming`. With `keep_unused`, that includes the solutions that no row
 * names. */
bool ck_fold_add(CkFold *fold, const CkLogic *incoming, guint source, bool keep_unused,
                 GError **error);

/* Whether a file had several kinds of solution for one size, which only --tags keeps apart. */
bool ck_fold_needs_tags(const CkFold *fold);

/* The merged file, whose nodes belong to `base`; its very root when nothing has changed. */
const CkYaml *ck_fold_finish(CkFold *fold);
