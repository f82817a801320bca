#include "cmd/doctor/doctor.h"

#include "base/signals.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "cmd/container/inside.h"
#include "cmd/container/spec_options.h"
#include "cmd/table.h"

static const struct {
    const char *word;
    CkTone tone;
} healths[] = {
    [CK_HEALTH_OK] = {"ok", CK_TONE_GOOD},
    [CK_HEALTH_WARNING] = {"warning", CK_TONE_WARN},
    [CK_HEALTH_BROKEN] = {"broken", CK_TONE_BAD},
};

/* Without the name, a fix would replace the branch's container, not the one that was checked. */
static char *aim_at_container(const CkDoctor *doctor, const char *fix)
{
    const char *name = ck_args_value(doctor->context->args, "name");
    if (!fix || !name || !doctor->inside)
        return g_strdup(fix);
    g_autofree char *named = g_strdup_printf("ck start %s --recreate", name);
    GString *aimed = g_string_new(fix);
    g_string_replace(aimed, "ck start --recreate", named, 0);
    return g_string_free(aimed, FALSE);
}

void ck_doctor_add(const CkDoctor *doctor, const char *name, CkHealth health, const char *format,
                   ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    char *fix = text;
    const char *message = strsep(&fix, "\n");
    CkJson *check = ck_json_add_object(doctor->checks, NULL);
    ck_json_add_string(check, "place", doctor->inside ? "container" : "host");
    ck_json_add_string(check, "name", name);
    ck_json_add_string(check, "status", healths[health].word);
    ck_json_add_string(check, "message", message);
    g_autofree char *aimed = aim_at_container(doctor, fix);
    ck_json_add_string(check, "fix", aimed);
}

static CkHealth health_of(const CkJson *check)
{
    CkHealth health = CK_HEALTH_OK;
    while (health < CK_HEALTH_BROKEN &&
           g_strcmp0(ck_json_string(check, "status"), healths[health].word) != 0)
        health++;
    return health;
}

static void check_inside(CkDoctor *doctor)
{
    g_autoptr(GError) error = NULL;
    CkSpec *spec = ck_cmd_container_spec(doctor->context, doctor->container, false, &error);
    const char *const words[] = {"doctor", "--json", NULL};
    g_autofree char *answer = spec ? ck_inside_ask(doctor->context, spec, words, &error) : NULL;
    g_autoptr(CkJson) json = answer ? ck_json_parse(answer, "its answer", &error) : NULL;
    doctor->inside = true;
    if (!json)
        ck_doctor_add(doctor, "commands", CK_HEALTH_BROKEN, "%s\nck start --recreate",
                      error->message);
    const CkJson *checks = ck_json_get(json, "checks");
    for (size_t i = 0; i < ck_json_length(checks); i++) {
        const CkJson *check = ck_json_at(checks, i);
        const char *fix = ck_json_string(check, "fix");
        const bool intended = doctor->gpus_declined && g_strcmp0(fix, CK_DOCTOR_ADD_GPUS) == 0;
        ck_doctor_add(doctor, ck_json_string(check, "name"),
                      intended ? CK_HEALTH_WARNING : health_of(check), "%s%s%s",
                      ck_json_string(check, "message"), fix ? "\n" : "", fix ? fix : "");
    }
}

static void add_rows(CkTable *table, const CkJson *check)
{
    const CkHealth health = health_of(check);
    ck_table_text(table, healths[health].word)->tone = healths[health].tone;
    ck_table_text(table, ck_json_string(check, "name"));
    ck_table_text(table, ck_json_string(check, "message"));
    const char *fix = ck_json_string(check, "fix");
    g_auto(GStrv) lines = ck_split_list(fix ? fix : "", "\n");
    for (size_t i = 0; lines[i]; i++) {
        ck_table_text(table, "");
        ck_table_text(table, "");
        ck_table_textf(table, "→ %s", lines[i])->tone = healths[health].tone;
    }
}

static void print_checks(const CkJson *checks, const char *container)
{
    g_autoptr(CkReport) report = ck_report_new(NULL);
    CkTable *table = NULL;
    const char *place = NULL;
    for (size_t i = 0; i < ck_json_length(checks); i++) {
        const CkJson *check = ck_json_at(checks, i);
        if (g_strcmp0(place, ck_json_string(check, "place")) != 0) {
            place = ck_json_string(check, "place");
            if (g_str_equal(place, "host"))
                ck_report_heading(report, "On the host");
            else
                ck_report_heading(report, "In container %s", container);
            table = ck_report_facts(report);
            ck_table_column(table, "", CK_COLUMN_TEXT);
        }
        add_rows(table, check);
    }
    ck_report_print(report, stdout);
}

static bool run(CkContext *context, GError **error)
{
    if (!ck_context_settings(context, error))
        return false;
    g_autoptr(CkJson) json = ck_json_new_object();
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_THOROUGH);
    const char *inside = ck_getenv(CK_INSIDE_VARIABLE);
    CkDoctor doctor = {.context = context,
                       .checks = ck_json_add_array(json, "checks"),
                       .gpus = gpus,
                       .inside = inside,
                       .must_build = true};
    if (!inside)
        ck_doctor_check_containers(&doctor);
    g_autofree char *container = doctor.container;
    ck_doctor_check_gpus(&doctor);
    ck_doctor_check_building(&doctor);
    if (container)
        check_inside(&doctor);
    /* After an interrupt no program starts, and each would be reported as missing. */
    if (!ck_signals_check(error))
        return false;

    bool healthy = true;
    for (size_t i = 0; i < ck_json_length(doctor.checks); i++)
        healthy = healthy && health_of(ck_json_at(doctor.checks, i)) != CK_HEALTH_BROKEN;
    ck_json_add_bool(json, "healthy", healthy);
    if (ck_context_json(context))
        ck_json_print(json);
    else
        print_checks(doctor.checks, inside ? inside : container);
    return ck_pass_status(healthy ? 0 : CK_STATUS_FAILED, error);
}

const CkCommand ck_cmd_doctor = {
    .name = "doctor",
    .summary = "Check engine, GPU access, toolchain and build tree, and name each fix",
    .details = "It also looks inside this checkout's container, if that runs.\n"
               "The status is 1 when something is broken.",
    .flags = CK_TAKES_NAME | CK_TAKES_JSON,
    .run = run,
};
