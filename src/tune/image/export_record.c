#include "tune/image/export_record.h"

#include "base/file.h"
#include "base/path.h"
#include "base/user.h"
#include "format/json.h"

#include <sys/stat.h>

enum {
    RECORD_FORMAT = 1
};

static char *record_path(const char *path)
{
    g_autofree char *state = ck_user_state_dir();
    g_autofree char *real = ck_path_resolve(path, NULL);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, real, -1);
    return g_strdup_printf("%s/exports/%s.json", state, key);
}

/* NULL when there is nothing to lose. */
static char *stamp_of(const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0 || (S_ISREG(info.st_mode) && info.st_size == 0))
        return NULL;
    return g_strdup_printf("%jd %jd.%09ld", (intmax_t)info.st_size, (intmax_t)info.st_mtime,
                           info.st_mtim.tv_nsec);
}

bool ck_export_record_check(const char *path, GError **error)
{
    g_autofree char *stamp = stamp_of(path);
    if (!stamp)
        return true;
    g_autofree char *record = record_path(path);
    g_autoptr(CkJson) json = ck_json_load_stored(record, RECORD_FORMAT, NULL);
    return g_strcmp0(ck_json_string(json, "stamp"), stamp) == 0 ||
           ck_fail(error, CK_ERROR_FAILED,
                   "%s is there already, and is not as ck exported it\n"
                   "Move or remove it, or export under another name.",
                   path);
}

void ck_export_record_store(const char *path)
{
    g_autofree char *stamp = stamp_of(path);
    g_autofree char *record = record_path(path);
    g_autofree char *dir = g_path_get_dirname(record);
    g_autoptr(CkJson) json = ck_json_new_stored(RECORD_FORMAT);
    ck_json_add_string(json, "stamp", stamp);
    if (ck_dir_make(dir, NULL))
        ck_json_save(json, record, NULL);
}
