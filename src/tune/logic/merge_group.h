/* One result of a merge: a base, and the files that are folded into it. */
#pragma once

#include "tune/logic/header.h"
#include "tune/logic/merge_fold.h"
#include "tune/logic/merge_inputs.h"

typedef struct {
    CkLogicHeader *header; /* all that its files have stated */
    char *name;            /* of its first input */
    char *output_name;     /* the same, or with a number if that was taken */
    guint namesakes;       /* groups that needed a number because of this one */
    /* Only to be compared: the library folders of its first file and of its last. */
    const GHashTable *library;
    const GHashTable *last_library;
    bool is_base;
    bool is_bystander; /* a file in the output that is no input, and that none has fitted */

    GBytes *text;      /* of the base; once finished, of the result */
    GBytes *in_output; /* what its place in the output held, or NULL */
    CkMergedFile file;

    const CkMergeOptions *options; /* private from here on */
    CkBaseOrigin origin;
    CkLogic *base;
    CkFold *fold;
    bool ignores_references;
} CkMergeGroup;

/* Starts a group with `logic`, which it takes, and which was parsed from the input's text. */
CkMergeGroup *ck_merge_group_new(const CkMergeInput *input, CkLogic *logic,
                                 const CkMergeOptions *options, GError **error);
void ck_merge_group_free(CkMergeGroup *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkMergeGroup, ck_merge_group_free)

/* Frees the parsed base until it is needed: a library is large, and few of its files change. */
void ck_merge_group_unload(CkMergeGroup *group);

/* Fails unless the file fits the group. */
bool ck_merge_group_add(CkMergeGroup *group, const CkMergeInput *input, const CkLogic *logic,
                        GError **error);

/* Settles `text` and the figures in `file`. */
bool ck_merge_group_finish(CkMergeGroup *group, GPtrArray *warnings, GError **error);
