#include "tune/logic/merge_summary.h"

#include "base/text.h"

#include <math.h>

static void clear_change(gpointer data)
{
    const CkMergeChange *change = data;
    g_free(change->size);
}

static GArray *new_changes(void)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(CkMergeChange));
    g_array_set_clear_func(changes, clear_change);
    return changes;
}

void ck_merged_file_init(CkMergedFile *file)
{
    *file = (CkMergedFile){.mean_gain_percent = NAN,
                           .best_gain_percent = NAN,
                           .changes = new_changes(),
                           .lost = new_changes(),
                           .impossible = new_changes()};
}

void ck_merged_file_clear(CkMergedFile *file)
{
    g_free(file->path);
    g_free(file->architecture);
    g_free(file->checksum);
    g_clear_pointer(&file->changes, g_array_unref);
    g_clear_pointer(&file->lost, g_array_unref);
    g_clear_pointer(&file->impossible, g_array_unref);
}

static void clear_file(gpointer data)
{
    ck_merged_file_clear(data);
}

CkMergeSummary *ck_merge_summary_new(void)
{
    CkMergeSummary *summary = g_new(CkMergeSummary, 1);
    summary->files = g_array_new(FALSE, FALSE, sizeof(CkMergedFile));
    g_array_set_clear_func(summary->files, clear_file);
    summary->warnings = ck_strings_new();
    return summary;
}

void ck_merge_summary_free(CkMergeSummary *summary)
{
    g_array_unref(summary->files);
    g_ptr_array_unref(summary->warnings);
    g_free(summary);
}
