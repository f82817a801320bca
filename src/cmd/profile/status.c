#include "cli/json/profile.h"
#include "cli/terminal.h"
#include "cmd/profile/rocprof.h"

static bool run_status(CkContext *context, GError **error)
{
    g_auto(CkProfilePlaces) places = {0};
    if (!ck_rocprof_places(context, &places, error))
        return false;
    g_auto(CkProfilerStatus) status = ck_profiler_status(&places);
    if (ck_context_json(context)) {
        ck_json_print_profiler_status(&status, &places);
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
    ck_table_fact(table, "Workloads", "%s",
                  places.workloads ? places.workloads : "none outside a project");
    ck_table_fact(table, "Runs", "%u", status.profiles);
    ck_report_print(report, stdout);
    return true;
}

const CkCommand ck_rocprof_status = {
    .name = "status",
    .summary = "Show the profiler, whether it is set up, and where runs are kept",
    .details = "Examples:\n"
               "  ck rocprof status",
    .flags = CK_USES_SAVED_PROFILES | CK_TAKES_JSON,
    .run = run_status,
};
