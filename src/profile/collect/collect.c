#include "profile/collect/collect.h"

#include "base/path.h"
#include "profile/collect/session.h"

#include <unistd.h>

bool ck_collect(const CkProfiler *profiler, const CkCollection *collection, const char *dir,
                CkGpuSharing *sharing, GError **error)
{
    g_auto(CkProfileSession) session = {profiler, collection, .dir = dir};
    bool done = false;
    if (profiler->traces)
        done = ck_collect_trace(&session, error);
    else if (profiler->vendor == CK_VENDOR_AMD)
        done = ck_collect_amd(&session, error);
    else
        done = ck_collect_nvidia(&session, error);
    if (done)
        *sharing = ck_profile_session_sharing(&session);
    return done;
}

char *ck_collect_find_program(const char *name, GError **error)
{
    if (!ck_is_file(name)) {
        char *path = strchr(name, '/') ? NULL : g_find_program_in_path(name);
        if (!path)
            ck_error_set(error, CK_ERROR_NOT_FOUND, "there is no program %s to profile", name);
        return path;
    }
    if (access(name, X_OK) == 0)
        return strchr(name, '/') && *name != '-' ? g_strdup(name) : g_strconcat("./", name, NULL);
    ck_error_set_errno(error, "cannot run %s", name);
    return NULL;
}
