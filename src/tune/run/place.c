#include "tune/run/place.h"

#include "base/text.h"

#include <errno.h>
#include <sys/stat.h>

enum {
    ID_LENGTH = 8
};

/* Differs in any copy, but not between two mounts of one file system, as
 * the device would. That folder is written only when the run begins. */
static char *stamp_of(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, CK_TUNE_STATE_DIR, "config", NULL);
    struct stat info;
    if (stat(path, &info) != 0)
        return errno == ENOENT || errno == ENOTDIR ? NULL : g_strdup("out of reach");
    return g_strdup_printf("%ju %jd.%ld", (uintmax_t)info.st_ino, (intmax_t)info.st_ctime,
                           info.st_ctim.tv_nsec);
}

static bool is_copy(const CkTuneRun *run, const char *stamp)
{
    g_autofree char *home_stamp = stamp_of(run->home);
    if (!home_stamp || g_strcmp0(home_stamp, stamp) == 0)
        return false;
    /* Another run may have taken the place that this one left. In doubt, jobs are left alone. */
    g_autoptr(CkTuneRun) other = ck_tune_run_open(run->home, NULL);
    return !other || ck_strings_contain(other->ids, ck_tune_run_id(run));
}

CkTuneRun *ck_tune_run_open_here(const char *dir, GError **error)
{
    CkTuneRun *run = ck_tune_run_open(dir, error);
    if (!run || g_str_equal(run->home, run->dir))
        return run;
    g_autofree char *stamp = stamp_of(run->dir);
    g_autofree char *facts = g_strjoin(" ", ck_tune_run_id(run), run->dir, stamp, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts, -1);
    if (is_copy(run, stamp))
        g_ptr_array_set_size(run->ids, 0);
    g_ptr_array_add(run->ids, g_strndup(digest, ID_LENGTH));
    return run;
}
