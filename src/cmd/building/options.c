#include "cmd/building/options.h"

#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"
#include "cli/build_view.h"
#include "project/root.h"
#include "tree/multi_config.h"

enum {
    MAX_JOBS = 100000
};

/* A settings file gives defaults for new trees; an option or a variable asks for a change. */
static void sort_value(CkValue value, const char **asked, const char **fallback)
{
    *(value.from_file ? fallback : asked) = value.text;
}

void ck_cmd_note_outer_root(const CkContext *context)
{
    if (!context->root || ck_context_has(context, "source-dir"))
        return;
    g_autofree char *inner = ck_project_find_inner(context->root);
    if (!inner)
        return;
    g_autofree char *here = ck_path_resolve(".", NULL);
    g_autofree char *quoted = ck_shell_quote(g_str_equal(inner, here) ? "." : inner);
    ck_note("Using the project at %s. For the one in %s alone, add -S %s", context->root, inner,
            quoted);
}

/* Of the build or test preset, which CMake heeds only in a tree of several configurations. */
static const char *preset_configuration(const CkTree *tree)
{
    const char *generator = ck_tree_value(tree, "CMAKE_GENERATOR");
    if (!generator && tree->preset)
        generator = tree->preset->generator;
    if (g_strcmp0(generator, CK_MULTI_CONFIG) != 0)
        return NULL;
    if (tree->test_preset && tree->test_preset->configuration)
        return tree->test_preset->configuration;
    return tree->build_preset ? tree->build_preset->configuration : NULL;
}

CkConfigureRequest ck_cmd_configure_request(const CkContext *context)
{
    const CkValue preset = ck_context_value(context, "preset", CK_SETTING_PRESET);
    const CkValue gpu = ck_context_value(context, "gpu", CK_SETTING_GPU_TARGET);
    CkConfigureRequest request = {
        .preset = context->tree->preset ? context->tree->preset->name : preset.text,
        .preset_is_default = preset.from_file,
        .gpu_origin = gpu.origin,
        .gpu_variable = ck_settings_is_from_file(context->settings, CK_SETTING_GPU_TARGET)
                            ? NULL
                            : ck_settings_get(context->settings, CK_SETTING_GPU_TARGET),
        .workload_dir = ck_settings_get(context->settings, CK_SETTING_WORKLOAD_DIR),
        .to_stderr = ck_context_json(context),
        .show_remark =
            ck_context_has(context, "verbose") ? NULL : ck_configure_view(ck_context_json(context)),
    };
    sort_value(gpu, &request.asked.gpu, &request.defaults.gpu);
    sort_value(ck_context_value(context, "build-type", CK_SETTING_BUILD_TYPE),
               &request.asked.build_type, &request.defaults.build_type);
    sort_value(ck_context_value(context, "dtypes", CK_SETTING_DTYPES), &request.asked.dtypes,
               &request.defaults.dtypes);
    const char *configuration = ck_context_has(context, "config")
                                    ? ck_args_value(context->args, "config")
                                    : preset_configuration(context->tree);
    if (configuration && !ck_context_has(context, "build-type"))
        request.asked.build_type = configuration;
    return request;
}

const char *const ck_error_lengths[] = {"full", "short", NULL};

static bool read_parallel_passes(const CkSettings *settings, CkNinjaRequest *request,
                                 GError **error)
{
    static const char *const on[] = {"on", "true", "yes", "1", NULL};
    static const char *const off[] = {"off", "false", "no", "0", NULL};
    const char *text = ck_settings_get(settings, CK_SETTING_PARALLEL_PASSES);
    g_autofree char *word = g_ascii_strdown(text ? text : "on", -1);
    request->passes_in_turn = g_strv_contains(off, word);
    return request->passes_in_turn || g_strv_contains(on, word) ||
           ck_fail(error, CK_ERROR_USAGE, "%s must be on or off, not '%s'",
                   ck_settings_origin(settings, CK_SETTING_PARALLEL_PASSES), text);
}

bool ck_cmd_ninja_request(const CkContext *context, bool to_stderr, CkNinjaRequest *request,
                          GError **error)
{
    request->verbose = ck_context_has(context, "verbose");
    request->to_stderr = to_stderr;
    request->view = ck_build_view(to_stderr);
    int is_short = request->view->progress && !request->verbose;
    if (ck_context_has(context, "errors") &&
        !ck_args_choice(context->args, "errors", &is_short, error))
        return false;
    request->short_errors = is_short;

    const CkValue jobs = ck_context_value(context, "jobs", CK_SETTING_JOBS);
    int64_t count = 0;
    if (jobs.text &&
        !ck_parse_int(jobs.text, jobs.from_option ? "-j" : jobs.origin, 0, MAX_JOBS, &count, error))
        return false;
    request->jobs = (unsigned)count;

    const CkValue memory = ck_context_value(context, "memory", CK_SETTING_MEMORY);
    if (memory.text && (!ck_parse_bytes(memory.text, &request->memory) || request->memory < CK_MIB))
        return ck_fail(error, CK_ERROR_USAGE,
                       "%s needs a size of 1M or more, such as 1500M or 48G, not '%s'",
                       memory.origin, memory.text);
    return read_parallel_passes(context->settings, request, error);
}
