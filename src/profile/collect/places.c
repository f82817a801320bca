#include "profile/collect/places.h"

static char *setting_or(const CkSettings *settings, CkSetting setting, const char *parent,
                        const char *name)
{
    const char *value = ck_settings_get(settings, setting);
    if (value)
        return g_strdup(value);
    return parent ? g_build_filename(parent, name, NULL) : NULL;
}

CkProfilePlaces ck_profile_places(const CkSettings *settings, const char *root,
                                  const char *build_dir)
{
    return (CkProfilePlaces){
        .settings = settings,
        .root = root,
        .workloads = setting_or(settings, CK_SETTING_WORKLOAD_DIR, build_dir, "workloads"),
        .venv = setting_or(settings, CK_SETTING_PROFILE_VENV, root, ".ck-rocprof-venv"),
    };
}

void ck_profile_places_clear(CkProfilePlaces *places)
{
    g_free(places->workloads);
    g_free(places->venv);
}
