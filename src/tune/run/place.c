#include "tune/run/place.h"

#include "base/text.h"

#include <errno.h>
#include <sys/stat.h>

enum {
    ID_LENGTH = 8
};

/* Differs in any copy, but not between two mounts of one file system, as
 * the device would. That folder is written only when the tuning begins. */
static char *stamp_of(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, CK_TUNE_STATE_DIR, "config", NULL);
    struct stat info;
    if (stat(path, &info) != 0)
        return errno == ENOENT || errno == ENOTDIR ? NULL : g_strdup("out of reach");
    return g_strdup_printf("%ju %jd.%ld", (uintmax_t)info.st_ino, (intmax_t)info.st_ctime,
                           info.st_ctim.tv_nsec);
}

static bool is_copy(const CkTuning *tuning, const char *stamp)
{
    g_autofree char *home_stamp = stamp_of(tuning->home);
    if (home_stamp && g_strcmp0(home_stamp, stamp) == 0)
        return false;
    /* The original may be at work where this machine or container cannot see it. */
    g_autofree char *inode = ck_tuning_inode(tuning);
    if (tuning->inode && !g_str_equal(tuning->inode, inode))
        return true;
    if (!home_stamp)
        return false;
    /* Another run may have taken the place that this one left. In doubt, jobs are left alone. */
    g_autoptr(CkTuning) other = ck_tuning_open(tuning->home, NULL);
    return !other || ck_strings_contain(other->ids, ck_tuning_id(tuning));
}

CkTuning *ck_tuning_open_here(const char *dir, GError **error)
{
    CkTuning *tuning = ck_tuning_open(dir, error);
    if (!tuning || g_str_equal(tuning->home, tuning->dir))
        return tuning;
    g_autofree char *stamp = stamp_of(tuning->dir);
    g_autofree char *facts = g_strjoin(" ", ck_tuning_id(tuning), tuning->dir, stamp, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts, -1);
    tuning->is_new_copy = is_copy(tuning, stamp);
    if (tuning->is_new_copy)
        g_ptr_array_set_size(tuning->ids, 0);
    g_ptr_array_add(tuning->ids, g_strndup(digest, ID_LENGTH));
    return tuning;
}
