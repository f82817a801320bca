/* Merges library logic files: for each size, the fastest solution that any of them has. */
#pragma once

#include "base/error.h"

#include <math.h>

typedef struct {
    bool force;   /* a later file's row wins even when it is slower */
    bool no_trim; /* keep the leading dimensions in sizes */
    bool tags;    /* keep a row for each kind of solution that a size has */
    /* Copy a file to NAME.orig before replacing it, if it is no input and would lose something. */
    bool keep_replaced;
} CkMergeOptions;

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

/* `inputs` (strings) are logic files or folders, in order. A folder stands for its 3_LibraryLogic,
 * else for its own YAML files, else for its subfolders; one that gives nothing is an error.
 * `output` is a folder, made if need be, that gets a file for each architecture and problem type;
 * or, ending in .yaml, the one file to write. Nothing is written unless every input is sound. */
CkMergeSummary *ck_merge(const GPtrArray *inputs, const char *output, const CkMergeOptions *options,
                         GError **error);
void ck_merge_summary_free(CkMergeSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkMergeSummary, ck_merge_summary_free)

/* Whether the file is whole, valid library logic; the error says where it is not. */
bool ck_merge_check_file(const char *path, GError **error);
