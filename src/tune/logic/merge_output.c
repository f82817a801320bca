#include "tune/logic/merge_output.h"

#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "base/signals.h"

#include <unistd.h>

/* A file, since NFS does not share the lock of a folder between machines. */
#define LOCK_NAME ".ck-merge.lock"

struct CkMergeOutput {
    char *path;
    GHashTable *locks; /* their paths, to descriptors */
};

/* Only the first lock is waited for: two merges that waited for more could block each other. */
static bool lock_folder(CkMergeOutput *output, const char *dir, GError **error)
{
    g_autofree char *real = ck_path_resolve(dir, NULL);
    g_autofree char *path = g_build_filename(real, LOCK_NAME, NULL);
    if (g_hash_table_contains(output->locks, path))
        return true;
    const bool waits = g_hash_table_size(output->locks) == 0;
    g_autofree char *message =
        waits ? g_strdup_printf("Waiting for another merge into %s", dir)
              : g_strdup_printf("another merge is writing to %s\nRun this again after it.", dir);
    CkFd lock = -1;
    if (!(waits ? ck_lock_take : ck_lock_try)(path, message, &lock, error))
        return false;
    if (lock >= 0)
        g_hash_table_insert(output->locks, g_steal_pointer(&path), GINT_TO_POINTER(lock));
    return true;
}

CkMergeOutput *ck_merge_output_open(const char *path, GError **error)
{
    ck_signals_hold();
    g_autoptr(CkMergeOutput) output = g_new(CkMergeOutput, 1);
    *output =
        (CkMergeOutput){.path = g_strdup(path),
                        .locks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_autofree char *dir = ck_merge_is_one_file(path) ? g_path_get_dirname(path) : g_strdup(path);
    if (ck_is_dir(dir) && !lock_folder(output, dir, error))
        return NULL;
    return g_steal_pointer(&output);
}

void ck_merge_output_close(CkMergeOutput *output)
{
    GHashTableIter locks;
    gpointer path = NULL;
    gpointer fd = NULL;
    g_hash_table_iter_init(&locks, output->locks);
    while (g_hash_table_iter_next(&locks, &path, &fd)) {
        unlink(path);
        close(GPOINTER_TO_INT(fd));
    }
    g_hash_table_unref(output->locks);
    g_free(output->path);
    g_free(output);
    ck_signals_release();
}

/* A merge into a subfolder, or through a link, has locked only the folder that the file is in. */
static bool claim(CkMergeOutput *output, const CkMergeGroup *group, GError **error)
{
    const char *path = group->file.path;
    const bool exists = ck_is_file(path);
    g_autofree char *real = exists ? ck_path_resolve(path, NULL) : g_strdup(path);
    g_autofree char *dir = g_path_get_dirname(real);
    if (!ck_dir_make(dir, error) || !lock_folder(output, dir, error))
        return false;
    g_autoptr(GBytes) now = ck_is_file(path) ? ck_merge_read(path, NULL) : NULL;
    if (now && group->in_output ? g_bytes_equal(now, group->in_output) : now == group->in_output)
        return true;
    return ck_fail(error, CK_ERROR_FAILED,
                   "%s was changed during the merge, so nothing was written\nRun this again.",
                   path);
}

bool ck_merge_output_write(CkMergeOutput *output, const GPtrArray *groups, CkMergeSummary *summary,
                           GError **error)
{
    for (guint i = 0; i < groups->len; i++) {
        CkMergeGroup *group = groups->pdata[i];
        group->file.path = ck_merge_output_path(output->path, group->output_name);
        group->file.written = !group->is_bystander &&
                              !(group->in_output && g_bytes_equal(group->in_output, group->text));
        if (group->file.written && !claim(output, group, error))
            return false;
    }
    if (!ck_signals_check(error))
        return false;
    for (guint i = 0; i < groups->len; i++) {
        CkMergeGroup *group = groups->pdata[i];
        if (group->is_bystander)
            continue;
        if (group->file.written &&
            !ck_file_write(group->file.path, g_bytes_get_data(group->text, NULL),
                           (gssize)g_bytes_get_size(group->text), error))
            return false;
        g_array_append_val(summary->files, group->file);
        group->file = (CkMergedFile){0};
    }
    return true;
}
