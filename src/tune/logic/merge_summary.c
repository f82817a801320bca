#include "tune/logic/merge_summary.h"

#include "base/text.h"

void ck_merged_file_clear(CkMergedFile *file)
{
    g_free(file->path);
    g_free(file->architecture);
    g_clear_pointer(&file->changes, g_array_unref);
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
