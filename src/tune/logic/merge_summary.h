/* What a merge did. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A size of the base, and the row that was offered for it. */
typedef struct {
    char *size;          /* "[128, 128, 1, 64]" */
    double speed_before; /* NAN when the base has no such size */
    double speed_after;
    double gain_percent; /* NAN when the speeds cannot be compared */
} CkMergeChange;

/* One output. Its figures compare it with its base. */
typedef struct {
    char *path;
    char *architecture;
    char *checksum; /* from ck_merge_tasks: of what the tasks alone gave */
    bool written;   /* false when the output held just this already */
    bool is_copy;   /* a file of the base that no other file was offered to */
    guint inputs;
    guint sizes;
    guint solutions;
    guint sizes_added;
    guint sizes_improved;
    guint sizes_slower;       /* by force */
    guint sizes_replaced;     /* neither, as far as the speeds tell */
    guint rows_in_other_unit; /* not taken for that reason, and listed in `lost` */
    guint solutions_added;
    guint solutions_removed;
    /* Over the improved sizes; NAN when there is none. */
    double mean_gain_percent; /* geometric */
    double best_gain_percent;
    /* Each of CkMergeChange. */
    GArray *changes;    /* rows that replaced the base's, the largest gain first */
    GArray *lost;       /* the best offer where the base's row stayed, and those in another unit */
    GArray *impossible; /* rows that were left out for their speed */
} CkMergedFile;

void ck_merged_file_init(CkMergedFile *file);
void ck_merged_file_clear(CkMergedFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkMergedFile, ck_merged_file_clear)

typedef struct {
    GArray *files;       /* of CkMergedFile, in the order of their bases */
    GPtrArray *warnings; /* of strings */
} CkMergeSummary;

CkMergeSummary *ck_merge_summary_new(void);
void ck_merge_summary_free(CkMergeSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkMergeSummary, ck_merge_summary_free)
