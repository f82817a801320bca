#include "cli/json/building.h"

#include "base/text.h"
#include "format/json.h"
#include "tree/architectures.h"
#include "tree/commands.h"
#include "tree/presets.h"

void ck_json_print_presets(const GPtrArray *presets)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    CkJson *list = ck_json_add_array(json, "presets");
    for (guint i = 0; i < presets->len; i++) {
        const CkPreset *preset = presets->pdata[i];
        CkJson *item = ck_json_add_object(list, NULL);
        ck_json_add_string(item, "name", preset->name);
        ck_json_add_string(item, "description", preset->description);
        ck_json_add_string(item, "build_dir", preset->binary_dir);
    }
    ck_json_print(json);
}

void ck_json_print_configured(const CkTree *tree)
{
    char *lists[2] = {NULL};
    ck_architectures_of_tree(tree, lists);
    g_autofree char *amd = lists[CK_VENDOR_AMD];
    g_autofree char *nvidia = lists[CK_VENDOR_NVIDIA];
    g_autofree char *gpu =
        amd && nvidia ? g_strconcat(amd, ";", nvidia, NULL) : g_strdup(amd ? amd : nvidia);
    g_autoptr(CkCommands) commands = ck_commands_read(tree);
    const char *compiler = g_hash_table_lookup(commands->compilers, "CXX");
    g_autoptr(CkJson) json = ck_json_new_object();
    ck_json_add_string(json, "build_dir", tree->dir);
    ck_json_add_string(json, "gpu", gpu);
    ck_json_add_string(json, "build_type", ck_tree_build_type(tree));
    ck_json_add_string(json, "dtypes", ck_tree_value(tree, "DTYPES"));
    ck_json_add_string(json, "compiler",
                       compiler ? compiler : ck_tree_value(tree, "CMAKE_CXX_COMPILER"));
    ck_json_add_bool(json, "has_gpu_code", ck_commands_have_gpu_code(commands));
    CkJson *compilers = ck_json_add_object(json, "compilers");
    g_autoptr(GPtrArray) languages = ck_strings_of_keys(commands->compilers);
    for (guint i = 0; i < languages->len; i++)
        ck_json_add_string(compilers, languages->pdata[i],
                           g_hash_table_lookup(commands->compilers, languages->pdata[i]));
    ck_json_print(json);
}

void ck_json_print_targets(const GPtrArray *targets)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    ck_json_add_strings(json, "targets", targets);
    ck_json_print(json);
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

void ck_json_print_build(const CkNinjaResult *result)
{
    g_autoptr(CkJson) json = ck_json_new_object();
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
    ck_json_print(json);
}
