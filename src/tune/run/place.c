#include "tune/run/place.h"

#include "base/text.h"

enum {
    ID_LENGTH = 8
};

/* One part alone can change in the same folder: some mounts number the inodes in their own way, and
 * chmod sets the time. */
static bool differ_in_both_parts(const char *stamp, const char *other)
{
    return strncmp(stamp, other, strcspn(stamp, " ") + 1) != 0 &&
           g_strcmp0(strchr(stamp, ' '), strchr(other, ' ')) != 0;
}

static bool is_copy(const CkTuning *tuning, const char *stamp)
{
    g_autofree char *home_stamp = ck_tuning_stamp(tuning->home);
    if (home_stamp && g_strcmp0(home_stamp, stamp) == 0)
        return false;
    /* The original may be at work where this machine or container cannot see it. */
    if (stamp && tuning->stamp && differ_in_both_parts(stamp, tuning->stamp))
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
    g_autofree char *stamp = ck_tuning_stamp(tuning->dir);
    g_autofree char *facts = g_strjoin(" ", ck_tuning_id(tuning), tuning->dir, stamp, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts, -1);
    tuning->is_new_copy = is_copy(tuning, stamp);
    if (tuning->is_new_copy)
        g_ptr_array_set_size(tuning->ids, 0);
    g_ptr_array_add(tuning->ids, g_strndup(digest, ID_LENGTH));
    return tuning;
}
