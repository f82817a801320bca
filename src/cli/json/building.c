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

static void add_place(CkJson *json, const CkFailure *failure, const CkRemark *remark)
{
    g_autofree char *path = ck_failure_path(failure, remark);
    ck_json_add_string(json, "file", path);
    ck_json_add_int(json, "line", remark->line);
    if (remark->column)
        ck_json_add_int(json, "column", remark->column);
    else
        ck_json_add_string(json, "column", NULL);
    ck_json_add_string(json, "message", remark->message);
}

static void add_error(CkJson *list, const CkFailure *failure, const CkDiagnostic *error)
{
    CkJson *item = ck_json_add_object(list, NULL);
    add_place(item, failure, &error->said);
    ck_json_add_string(item, "output", failure->output);
    CkJson *from = ck_json_add_array(item, "from");
    g_autoptr(GPtrArray) origins = ck_failure_origins(failure, error);
    for (guint i = 0; i < origins->len; i++)
        add_place(ck_json_add_object(from, NULL), failure, origins->pdata[i]);
}

/* For a job that names no line, such as a link. */
static void add_complaint(CkJson *list, const CkFailure *failure)
{
    const char *complaint = ck_diagnostics_complaint(failure->diagnostics);
    CkJson *item = ck_json_add_object(list, NULL);
    ck_json_add_string(item, "file", failure->source);
    ck_json_add_string(item, "line", NULL);
    ck_json_add_string(item, "column", NULL);
    ck_json_add_string(item, "message", complaint ? complaint : "the job failed");
    ck_json_add_string(item, "output", failure->output);
    ck_json_add_array(item, "from");
}

static void add_errors(CkJson *json, const GPtrArray *failures)
{
    CkJson *list = ck_json_add_array(json, "errors");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; failures && i < failures->len; i++) {
        const CkFailure *failure = failures->pdata[i];
        const GPtrArray *errors = ck_diagnostics_errors(failure->diagnostics);
        if (!ck_failure_first_error(failure))
            add_complaint(list, failure);
        for (guint j = 0; j < errors->len; j++)
            if (g_hash_table_add(seen, ck_diagnostic_cause(errors->pdata[j])))
                add_error(list, failure, errors->pdata[j]);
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
    ck_json_add_int(json, "side_by_side", result->costs.side_by_side);
    ck_json_add_int(json, "memory_budget_bytes", (int64_t)result->memory_budget);
    ck_json_add_int(json, "memory_peak_bytes", (int64_t)result->costs.memory_peak);
    add_errors(json, result->failures);
    add_costs(json, "slowest", result->costs.slowest);
    add_costs(json, "largest", result->costs.largest);
    add_costs(json, "too_large", result->costs.too_large);
    ck_json_print(json);
}
