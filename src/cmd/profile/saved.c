/* The subcommands about saved profiles: list and clean. */
#include "profile/collect/saved.h"
#include "base/dry_run.h"
#include "base/message.h"
#include "base/text.h"
#include "cli/json/profile.h"
#include "cli/prompt.h"
#include "cli/terminal.h"
#include "cmd/profile/rocprof.h"

static void add_row(CkTable *table, const CkSavedProfile *profile)
{
    g_autoptr(GDateTime) modified = g_date_time_new_from_unix_local(profile->modified);
    g_autofree char *date = modified ? g_date_time_format(modified, "%F %R") : g_strdup("");
    g_autofree char *commit = ck_profile_record_commit(profile->record);
    g_autofree char *command = ck_profile_record_command(profile->record);
    ck_table_text(table, profile->name);
    if (profile->has_data)
        ck_table_number(table, (double)profile->bytes, ck_format_bytes(profile->bytes));
    else
        ck_table_text(table, "no data")->tone = CK_TONE_WARN;
    ck_table_text(table, date);
    ck_table_text(table, ck_json_string(profile->record, "target"));
    ck_table_text(table, commit);
    ck_table_text(table, command);
}

static bool run_list(CkContext *context, GError **error)
{
    g_auto(CkProfilePlaces) places = {0};
    if (!ck_rocprof_places_with_workloads(context, &places, error))
        return false;
    g_autoptr(GPtrArray) profiles = ck_saved_profiles_list(places.workloads);
    if (ck_context_json(context)) {
        ck_json_print_saved_profiles(profiles);
        return true;
    }
    if (profiles->len == 0) {
        ck_note("No runs in %s. 'ck rocprof run NAME PROGRAM' records one.", places.workloads);
        return true;
    }
    g_autoptr(CkReport) report = ck_report_new(NULL);
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "Run", CK_COLUMN_TEXT);
    ck_table_column(table, "Size", CK_COLUMN_NUMBER);
    ck_table_column(table, "Date", CK_COLUMN_TEXT);
    ck_table_column(table, "GPU", CK_COLUMN_TEXT);
    ck_table_column(table, "Commit", CK_COLUMN_TEXT);
    ck_table_column(table, "Command", CK_COLUMN_NAME);
    for (guint i = 0; i < profiles->len; i++)
        add_row(table, profiles->pdata[i]);
    ck_report_print(report, stdout);
    return true;
}

const CkCommand ck_rocprof_list = {
    .name = "list",
    .summary = "List the saved runs",
    .details = "Examples:\n"
               "  ck rocprof list",
    .flags = CK_USES_SAVED_PROFILES | CK_TAKES_JSON,
    .run = run_list,
};

static bool confirm_all(const CkArgs *args, const char *workloads, GPtrArray *paths, GError **error)
{
    g_autofree char *question =
        g_strdup_printf("Remove %u run%s from %s?", paths->len, ck_plural(paths->len), workloads);
    bool yes = true;
    if (paths->len > 0 && !ck_args_has(args, "force") && !ck_confirm(question, &yes, error))
        return false;
    if (!yes)
        g_ptr_array_set_size(paths, 0);
    return true;
}

static bool run_clean(CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    const bool all = ck_args_has(args, "all");
    if (all == (args->operands->len > 0))
        return ck_fail(error, CK_ERROR_USAGE, "name the runs to remove, or else give --all");
    g_auto(CkProfilePlaces) places = {0};
    if (!ck_rocprof_places_with_workloads(context, &places, error))
        return false;
    g_autoptr(GPtrArray) paths =
        all ? ck_saved_profiles_all_removable(places.workloads)
            : ck_saved_profiles_named_removable(places.workloads, args->operands, error);
    if (!paths || (all && !confirm_all(args, places.workloads, paths, error)))
        return false;
    for (guint i = 0; i < paths->len; i++)
        if (!ck_remove_tree(paths->pdata[i], error))
            return false;
    if (paths->len == 0)
        ck_note("Nothing was removed");
    else if (!ck_dry_run())
        ck_note("Removed %u run%s", paths->len, ck_plural(paths->len));
    return true;
}

static const CkOption clean_options[] = {
    {"all", .help = "Remove every run, after asking; other files stay"},
    {"force", .help = "Do not ask", .letter = 'f'},
    {0},
};

const CkCommand ck_rocprof_clean = {
    .name = "clean",
    .operands = "[NAME...]",
    .summary = "Remove saved runs",
    .details = "Examples:\n"
               "  ck rocprof clean before.1 before.2\n"
               "  ck rocprof clean --all",
    .options = clean_options,
    .flags = CK_USES_SAVED_PROFILES | CK_TAKES_DRY_RUN,
    .completes = CK_COMPLETE_PROFILES,
    .run = run_clean,
};
