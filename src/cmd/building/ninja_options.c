#include "cmd/building/ninja_options.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/text.h"
#include "cli/build_view.h"
#include "cmd/building/tree_options.h"

#include <unistd.h>

enum {
    MAX_JOBS = 100000
};

static bool is_given(const CkContext *context, const char *option)
{
    return ck_args_accepts(context->args, option) && ck_args_has(context->args, option);
}

static bool read_jobs(const CkContext *context, const CkSettings *settings, unsigned *jobs,
                      GError **error)
{
    const char *text = ck_context_value(context, "jobs", CK_SETTING_JOBS);
    if (!text)
        return true;
    const bool from_option = is_given(context, "jobs") && ck_args_value(context->args, "jobs");
    const char *origin = from_option ? "-j" : ck_settings_origin(settings, CK_SETTING_JOBS);
    int64_t number = 0;
    if (!ck_parse_int(text, origin, 0, MAX_JOBS, &number, error))
        return false;
    *jobs = (unsigned)number;
    return true;
}

static bool read_memory(const CkContext *context, const CkSettings *settings, uint64_t *memory,
                        GError **error)
{
    const char *text = ck_context_value(context, "memory", CK_SETTING_MEMORY);
    if (!text || (ck_parse_bytes(text, memory) && *memory >= 1024 * 1024))
        return true;
    const char *origin =
        is_given(context, "memory") ? "--memory" : ck_settings_origin(settings, CK_SETTING_MEMORY);
    return ck_fail(error, CK_ERROR_USAGE,
                   "%s needs a size of 1M or more, such as 1500M or 48G, not '%s'", origin, text);
}

bool ck_ninja_read_options(CkContext *context, CkNinjaRequest *request, GError **error)
{
    const CkSettings *settings = ck_context_settings(context, error);
    request->verbose = is_given(context, "verbose");
    request->to_stderr = ck_context_json(context);
    return settings && read_jobs(context, settings, &request->jobs, error) &&
           read_memory(context, settings, &request->memory, error);
}

static void add_costs(CkJson *json, const char *key, const GArray *costs)
{
    CkJson *list = ck_json_add_array(json, key);
    for (guint i = 0; costs && i < costs->len; i++) {
        const CkJobCost *cost = &g_array_index(costs, CkJobCost, i);
        CkJson *item = ck_json_add_object(list, NULL);
        ck_json_add_string(item, "name", cost->name);
        ck_json_add_string(item, "output", cost->output);
        ck_json_add_double(item, "seconds", cost->seconds);
        ck_json_add_int(item, "peak_bytes", (int64_t)cost->bytes);
    }
}

static void add_result(CkJson *json, const CkNinjaResult *result)
{
    ck_json_add_int(json, "status", result->status);
    ck_json_add_double(json, "seconds", result->seconds);
    ck_json_add_bool(json, "scheduled", result->scheduled);
    ck_json_add_int(json, "max_jobs", result->jobs);
    ck_json_add_int(json, "jobs_done", result->jobs_done);
    ck_json_add_int(json, "jobs_failed", result->jobs_failed);
    ck_json_add_int(json, "restarts", result->costs.restarts);
    ck_json_add_int(json, "memory_budget_bytes", (int64_t)result->memory_budget);
    ck_json_add_int(json, "memory_peak_bytes", (int64_t)result->costs.memory_peak);
    add_costs(json, "slowest", result->costs.slowest);
    add_costs(json, "largest", result->costs.largest);
    add_costs(json, "too_large", result->costs.too_large);
}

bool ck_ninja_run(const CkNinjaRequest *request, CkJson *json, CkNinjaResult *result,
                  GError **error)
{
    g_auto(CkNinjaResult) own_result = {0};
    if (!result)
        result = &own_result;
    g_autoptr(GHashTable) cache = ck_cmd_tree_cache(request->build_dir);
    CkNinjaRequest shown = *request;
    shown.cache = cache;
    if (ck_is_terminal(STDERR_FILENO) && (request->to_stderr || ck_is_terminal(STDOUT_FILENO)))
        shown.view = &ck_build_live_view;

    const bool built = ck_ninja_build(&shown, result, error);
    ck_build_view_close();
    if (built && !ck_dry_run())
        ck_build_view_summary(result);
    if (json)
        add_result(json, result);
    return built;
}
