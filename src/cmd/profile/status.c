#include "cli/terminal.h"
#include "cmd/profile/rocprof.h"
#include "format/json.h"
#include "profile/collect/profiler.h"
#include "profile/collect/saved.h"

#include <string.h>

typedef struct {
    CkProfiler *profiler; /* NULL when there is none */
    bool ready;
    char *state;
    guint runs;
} Status;

static void clear_status(Status *status)
{
    ck_profiler_free(status->profiler);
    g_free(status->state);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Status, clear_status)

static Status find_status(const CkProfilePlaces *places)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) names = ck_runs_names(places->runs);
    Status status = {.profiler = ck_profiler_choose(places, &error), .runs = names->len};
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

static void print_status_json(const Status *status, const CkProfilePlaces *places)
{
    const CkProfiler *profiler = status->profiler;
    g_autoptr(CkJson) json = ck_json_new_object();
    ck_json_add_string(json, "profiler", profiler ? ck_profiler_names[profiler->vendor] : NULL);
    ck_json_add_string(json, "path", profiler ? profiler->path : NULL);
    ck_json_add_string(json, "version", profiler ? profiler->version : NULL);
    ck_json_add_bool(json, "ready", status->ready);
    ck_json_add_string(json, "venv", places->venv);
    ck_json_add_string(json, "workload_dir", places->runs);
    ck_json_add_int(json, "runs", status->runs);
    ck_json_print(json);
}

static bool run_status(CkContext *context, GError **error)
{
    g_auto(CkProfilePlaces) places = {0};
    if (!ck_rocprof_places(context, &places, error))
        return false;
    g_auto(Status) status = find_status(&places);
    if (ck_context_json(context)) {
        print_status_json(&status, &places);
        return true;
    }
    g_autoptr(CkReport) report = ck_report_new(NULL);
    CkTable *table = ck_report_facts(report);
    const CkProfiler *profiler = status.profiler;
    ck_table_fact(table, "Profiler", "%s", profiler ? profiler->path : "not found");
    if (profiler && profiler->version)
        ck_table_fact(table, "Version", "%s", profiler->version);
    ck_table_fact(table, "State", "%s", status.state);
    g_autofree char *container = status.ready ? NULL : ck_rocprof_build_container(context);
    if (container)
        ck_table_fact(table, "Container", "%s; for its profiler, run 'ck docker rocprof status'",
                      container);
    if (places.venv && !(profiler && profiler->vendor == CK_VENDOR_NVIDIA))
        ck_table_fact(table, "Environment", "%s", places.venv);
    ck_table_fact(table, "Workloads", "%s", places.runs ? places.runs : "none outside a project");
    ck_table_fact(table, "Runs", "%u", status.runs);
    ck_report_print(report, stdout);
    return true;
}

const CkCommand ck_rocprof_status = {
    .name = "status",
    .summary = "Show the profiler, whether it is set up, and where runs are kept",
    .flags = CK_USES_SAVED_PROFILES | CK_TAKES_JSON,
    .run = run_status,
};
