#include "cmd/profile/rocprof.h"

#include "base/text.h"
#include "cmd/table.h"
#include "profile/collect/saved.h"
#include "tree/origin.h"

#include <string.h>

static const char *const list_options[] = {"block", "kernel", "dispatch"};

bool ck_rocprof_places(CkContext *context, CkProfilePlaces *places, GError **error)
{
    const CkSettings *settings = ck_context_settings(context, error);
    if (!settings)
        return false;
    g_autofree char *build_dir = ck_context_build_dir(context, NULL);
    *places = ck_profile_places(settings, ck_context_root(context, NULL), build_dir);
    return true;
}

bool ck_rocprof_places_with_workloads(CkContext *context, CkProfilePlaces *places, GError **error)
{
    if (!ck_rocprof_places(context, places, error))
        return false;
    if (places->workloads || ck_context_root(context, error))
        return true;
    ck_error_hint(error, "Outside a project, CK_WORKLOAD_DIR names the folder for runs.");
    return false;
}

GPtrArray *ck_rocprof_profile_names(CkContext *context)
{
    g_auto(CkProfilePlaces) places = {0};
    ck_rocprof_places(context, &places, NULL);
    return ck_saved_profiles_names(places.workloads);
}

static bool is_numbers(const char *argument)
{
    return g_ascii_isdigit(*argument) && !argument[strspn(argument, G_CSET_DIGITS ".,:-")];
}

/* The numbers after the argument that `value` is, or is the end of. */
static void add_following_numbers(const CkContext *context, const char *value, GPtrArray *numbers)
{
    char **argument = (char **)context->arguments->pdata;
    while (*argument && *argument + strlen(*argument) != value + strlen(value))
        argument++;
    while (*argument && *++argument && is_numbers(*argument))
        g_ptr_array_add(numbers, *argument);
}

GPtrArray *ck_rocprof_operands(const CkContext *context)
{
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(list_options); i++) {
        g_autoptr(GPtrArray) values = ck_args_values(context->args, list_options[i]);
        for (guint v = 0; v < values->len; v++)
            add_following_numbers(context, values->pdata[v], taken);
    }
    GPtrArray *operands = g_ptr_array_new();
    for (guint i = 0; i < context->args->operands->len; i++)
        if (!g_ptr_array_find(taken, context->args->operands->pdata[i], NULL))
            g_ptr_array_add(operands, context->args->operands->pdata[i]);
    return operands;
}

GPtrArray *ck_rocprof_list_values(const CkContext *context, const char *option)
{
    g_autoptr(GPtrArray) given_values = ck_args_values(context->args, option);
    for (guint i = 0, given = given_values->len; i < given; i++)
        add_following_numbers(context, given_values->pdata[i], given_values);
    GPtrArray *values = ck_strings_new();
    for (guint i = 0; i < given_values->len; i++) {
        g_auto(GStrv) parts =
            ck_split_list(given_values->pdata[i], is_numbers(given_values->pdata[i]) ? "," : "");
        for (char **part = parts; *part; part++)
            g_ptr_array_add(values, g_strdup(*part));
    }
    return values;
}

static const CkCommand *const subcommands[] = {
    &ck_rocprof_setup, &ck_rocprof_run,   &ck_rocprof_analyze, &ck_rocprof_compare,
    &ck_rocprof_list,  &ck_rocprof_clean, &ck_rocprof_status,  NULL,
};

const CkCommand ck_cmd_rocprof = {
    .name = "rocprof",
    .alias = "profile",
    .summary = "Collect, read and compare GPU counters and traces",
    .details = "Collecting needs rocprof-compute on AMD GPUs, and ncu on NVIDIA's. Reading and\n"
               "comparing need neither, and no GPU.\n"
               "\n"
               "Examples:\n"
               "  ck rocprof run before build/bin/transpose_bench --pad 0\n"
               "  ck rocprof run after build/bin/transpose_bench --pad 1\n"
               "  ck rocprof analyze before lds\n"
               "  ck rocprof compare before after",
    .flags = CK_HELP_BY_DEFAULT,
    .subcommands = subcommands,
};

char *ck_rocprof_build_container(CkContext *context)
{
    g_autofree char *build_dir = ck_context_build_dir(context, NULL);
    if (!build_dir || ck_getenv(CK_INSIDE_VARIABLE))
        return NULL;
    g_autoptr(CkTree) tree = ck_tree_new(NULL, build_dir);
    return ck_tree_origin_container(tree);
}
