/* What a merge did. */
#pragma once

#include <glib.h>
#include <math.h>

/* A size of the first file whose row was replaced. */
typedef struct {
    char *size; /* "[128, 128, 1, 64]" */
    double speed_before;
    double speed_after;
} CkMergeChange;

/* NAN when the size had no speed before, as in many shipped files. */
static inline double ck_merge_gain_percent(const CkMergeChange *change)
{
    return change->speed_before > 0 ? 100 * (change->speed_after / change->speed_before - 1) : NAN;
}

/* One output. Its figures compare it with its first input. */
typedef struct {
    char *path;
    char *architecture;
    guint inputs;
    guint sizes;
    guint solutions;
    guint sizes_added;
    guint sizes_improved;
    guint sizes_slower; /* by force */
    guint solutions_added;
    guint solutions_removed;
    /* Over the improved sizes that had a speed before; NAN when there is none. */
    double mean_gain_percent; /* geometric */
    double best_gain_percent;
    GArray *changes; /* of CkMergeChange, the largest gain first */
} CkMergedFile;

void ck_merged_file_clear(CkMergedFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkMergedFile, ck_merged_file_clear)

typedef struct {
    GArray *files;       /* of CkMergedFile, in the order of their first inputs */
    GPtrArray *warnings; /* of strings */
} CkMergeSummary;

CkMergeSummary *ck_merge_summary_new(void);
void ck_merge_summary_free(CkMergeSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkMergeSummary, ck_merge_summary_free)
