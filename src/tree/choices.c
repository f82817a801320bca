#include "tree/choices.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "format/json.h"
#include "tree/defines.h"

enum {
    FORMAT = 1
};

CkChoices *ck_choices_new(void)
{
    CkChoices *choices = g_new0(CkChoices, 1);
    choices->defines = ck_strings_new();
    choices->initial_caches = ck_strings_new();
    choices->environment = ck_strings_new();
    choices->edited = ck_strings_new();
    choices->preset_values = ck_strings_new();
    choices->pending = ck_strings_new();
    choices->foreign = ck_strings_new();
    return choices;
}

void ck_choices_free(CkChoices *choices)
{
    g_free(choices->preset);
    g_free(choices->gpu_variable);
    g_free(choices->unverified_gpu);
    g_free(choices->unverified_build_type);
    g_ptr_array_unref(choices->defines);
    g_ptr_array_unref(choices->initial_caches);
    g_ptr_array_unref(choices->environment);
    g_ptr_array_unref(choices->edited);
    g_ptr_array_unref(choices->preset_values);
    g_ptr_array_unref(choices->pending);
    g_ptr_array_unref(choices->foreign);
    g_free(choices);
}

CkChoices *ck_choices_load(const char *build_dir, GError **error)
{
    g_autofree char *path = g_build_filename(build_dir, CK_TREE_CHOICES, NULL);
    if (!ck_is_file(path))
        return ck_choices_new();
    g_autoptr(CkJson) json = ck_json_load_stored(path, FORMAT, error);
    if (!json) {
        ck_error_hint(error, "Removing that file loses only ck's memory of earlier options.");
        return NULL;
    }
    CkChoices *choices = ck_choices_new();
    choices->preset = g_strdup(ck_json_string(json, "preset"));
    choices->gpu_variable = g_strdup(ck_json_string(json, "gpu_variable"));
    choices->unverified_gpu = g_strdup(ck_json_string(json, "unverified_gpu"));
    choices->unverified_build_type = g_strdup(ck_json_string(json, "unverified_build_type"));
    choices->preset_asked = ck_json_bool(json, "preset_asked");
    choices->cache = ck_json_bool(json, "cache");
    choices->gpu_guessed = ck_json_bool(json, "gpu_guessed");
    choices->allows_other_gpus = ck_json_bool(json, "allows_other_gpus");
    g_ptr_array_extend_and_steal(choices->defines, ck_json_strings(json, "defines"));
    g_ptr_array_extend_and_steal(choices->initial_caches, ck_json_strings(json, "initial_caches"));
    g_ptr_array_extend_and_steal(choices->environment, ck_json_strings(json, "environment"));
    g_ptr_array_extend_and_steal(choices->edited, ck_json_strings(json, "edited"));
    g_ptr_array_extend_and_steal(choices->preset_values, ck_json_strings(json, "preset_values"));
    g_ptr_array_extend_and_steal(choices->pending, ck_json_strings(json, "pending"));
    g_ptr_array_extend_and_steal(choices->foreign, ck_json_strings(json, "foreign"));
    return choices;
}

bool ck_choices_save(const CkChoices *choices, const char *build_dir, GError **error)
{
    g_autofree char *path = g_build_filename(build_dir, CK_TREE_CHOICES, NULL);
    g_autoptr(CkJson) json = ck_json_new_stored(FORMAT);
    ck_json_add_string(json, "preset", choices->preset);
    ck_json_add_bool(json, "preset_asked", choices->preset_asked);
    ck_json_add_strings(json, "defines", choices->defines);
    ck_json_add_strings(json, "initial_caches", choices->initial_caches);
    ck_json_add_strings(json, "environment", choices->environment);
    ck_json_add_strings(json, "edited", choices->edited);
    ck_json_add_strings(json, "preset_values", choices->preset_values);
    ck_json_add_strings(json, "pending", choices->pending);
    ck_json_add_bool(json, "cache", choices->cache);
    ck_json_add_bool(json, "gpu_guessed", choices->gpu_guessed);
    ck_json_add_bool(json, "allows_other_gpus", choices->allows_other_gpus);
    ck_json_add_strings(json, "foreign", choices->foreign);
    ck_json_add_string(json, "gpu_variable", choices->gpu_variable);
    ck_json_add_string(json, "unverified_gpu", choices->unverified_gpu);
    ck_json_add_string(json, "unverified_build_type", choices->unverified_build_type);
    return ck_json_save(json, path, error);
}

bool ck_choices_switch_preset(const CkChoices *choices, const char *preset, bool is_default)
{
    return preset && g_strcmp0(choices->preset, preset) != 0 &&
           (!is_default || (choices->preset && !choices->preset_asked));
}

bool ck_choices_has_own_value(const CkChoices *choices, const char *name)
{
    return ck_defines_lookup(choices->defines, name) || ck_strings_contain(choices->edited, name);
}
