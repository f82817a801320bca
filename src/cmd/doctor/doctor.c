#include "cli/json/doctor.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "cmd/container/spec_options.h"
#include "cmd/table.h"
#include "doctor/checks.h"

static void add_rows(CkTable *table, const CkFinding *finding)
{
    static const CkTone tones[] = {[CK_HEALTH_OK] = CK_TONE_GOOD,
                                   [CK_HEALTH_WARNING] = CK_TONE_WARN,
                                   [CK_HEALTH_BROKEN] = CK_TONE_BAD};
    ck_table_text(table, ck_doctor_health_name(finding->health))->tone = tones[finding->health];
    ck_table_text(table, finding->name);
    ck_table_text(table, finding->message);
    g_auto(GStrv) lines = ck_split_list(finding->fix ? finding->fix : "", "\n");
    for (size_t i = 0; lines[i]; i++) {
        ck_table_text(table, "");
        ck_table_text(table, "");
        ck_table_textf(table, "→ %s", lines[i])->tone = tones[finding->health];
    }
}

static void print_findings(const GPtrArray *findings, const char *container)
{
    g_autoptr(CkReport) report = ck_report_new(NULL);
    CkTable *table = NULL;
    bool inside = false;
    for (guint i = 0; i < findings->len; i++) {
        const CkFinding *finding = findings->pdata[i];
        if (!table || finding->inside != inside) {
            inside = finding->inside;
            if (inside)
                ck_report_heading(report, "In container %s", container);
            else
                ck_report_heading(report, "On the host");
            table = ck_report_facts(report);
            ck_table_column(table, "", CK_COLUMN_TEXT);
        }
        add_rows(table, finding);
    }
    ck_report_print(report, stdout);
}

static void examine(CkContext *context, CkDoctor *doctor)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(CkSpec) spec =
        doctor->inside ? NULL : ck_cmd_container_spec(context, NULL, true, &error);
    if (error)
        ck_doctor_add(doctor, "settings", CK_HEALTH_BROKEN, "%s", error->message);
    g_clear_error(&error);
    const CkTree *tree = ck_context_root(context, NULL) ? ck_context_tree(context, &error) : NULL;

    if (spec)
        ck_doctor_check_containers(doctor, spec, tree);
    if (doctor->inside)
        ck_doctor_check_entrypoint(doctor);
    ck_doctor_check_gpus(doctor);
    ck_doctor_check_building(doctor, tree);
    if (error)
        ck_doctor_add(doctor, "build tree", CK_HEALTH_BROKEN, "%s", error->message);
    if (doctor->container)
        ck_doctor_check_inside(doctor, spec);
}

static bool run(CkContext *context, GError **error)
{
    if (!ck_context_settings(context, error))
        return false;
    const char *inside = ck_getenv(CK_INSIDE_VARIABLE);
    g_autoptr(CkDoctor) doctor = ck_doctor_new();
    doctor->inside = inside;
    doctor->name_given = ck_args_value(context->args, "name");
    examine(context, doctor);
    /* After an interrupt no program starts, and each would be reported as missing. */
    if (!ck_signals_check(error))
        return false;

    if (ck_context_json(context))
        ck_json_print_doctor(doctor);
    else
        print_findings(doctor->findings, inside ? inside : doctor->container);
    return ck_pass_status(ck_doctor_is_healthy(doctor) ? 0 : CK_STATUS_FAILED, error);
}

const CkCommand ck_cmd_doctor = {
    .name = "doctor",
    .summary = "Check what ck needs here, and name each fix",
    .details = "It checks the container engine, GPU access, the toolchain and the build tree,\n"
               "also inside this checkout's container if that runs.\n"
               "The status is 1 when something is broken.\n"
               "\n"
               "Examples:\n"
               "  ck doctor",
    .flags = CK_TAKES_NAME | CK_TAKES_JSON,
    .run = run,
};
