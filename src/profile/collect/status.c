#include "profile/collect/status.h"

#include "profile/collect/saved.h"

#include <string.h>

void ck_profiler_status_clear(CkProfilerStatus *status)
{
    ck_profiler_free(status->profiler);
    g_free(status->state);
}

CkProfilerStatus ck_profiler_status(const CkProfilePlaces *places)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) names = ck_saved_profiles_names(places->workloads);
    CkProfilerStatus status = {.profiler = ck_profiler_choose(places, &error),
                               .profiles = names->len};
    if (!status.profiler && error->code == CK_ERROR_NOT_FOUND)
        status.state = g_strdup("no profiler; 'ck rocprof setup' lists where ck looks");
    else if (!status.profiler || !ck_profiler_read_version(status.profiler, &error))
        status.state = g_strndup(error->message, strcspn(error->message, "\n"));
    else if (ck_profiler_needs_packages(status.profiler) && !ck_venv_is_ready(places->venv))
        status.state = g_strdup("not set up; run 'ck rocprof setup'");
    status.ready = !status.state;
    if (status.ready)
        status.state = g_strdup("ready");
    return status;
}
