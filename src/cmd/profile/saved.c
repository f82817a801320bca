/* The subcommands about saved runs: list and clean. */
#include "profile/collect/saved.h"
#include "base/dry_run.h"
#include "base/message.h"
#include "base/text.h"
#include "cli/prompt.h"
#include "cli/terminal.h"
#include "cmd/profile/rocprof.h"
#include "cmd/profile/view.h"

static char *format_date(int64_t seconds, bool for_programs)
{
    g_autoptr(GDateTime) date = for_programs ? g_date_time_new_from_unix_utc(seconds)
                                             : g_date_time_new_from_unix_local(seconds);
    return date ? g_date_time_format(date, for_programs ? "%FT%TZ" : "%F %R") : g_strdup("");
}

static void print_runs_json(const GPtrArray *runs)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    CkJson *list = ck_json_add_array(json, "runs");
    for (guint i = 0; i < runs->len; i++) {
        const CkSavedRun *run = runs->pdata[i];
        g_autofree char *date = format_date(run->modified, true);
        g_autofree char *command = ck_rocprof_command(run->record);
        CkJson *object = ck_json_add_object(list, NULL);
        ck_json_add_string(object, "name", run->name);
        ck_json_add_string(object, "path", run->path);
        ck_json_add_bool(object, "has_data", run->has_data);
        ck_json_add_int(object, "bytes", (int64_t)run->bytes);
        ck_json_add_string(object, "modified", date);
        ck_json_add_string(object, "gpu", ck_json_string(run->record, "gpu"));
        ck_json_add_string(object, "commit", ck_json_string(run->record, "commit"));
        ck_json_add_string(object, "command", command);
    }
    ck_json_print(json);
}

static void add_run_row(CkTable *table, const CkSavedRun *run)
{
    g_autofree char *date = format_date(run->modified, false);
    g_autofree char *commit = ck_rocprof_commit(run->record);
    g_autofree char *command = ck_rocprof_command(run->record);
    const char *target = ck_json_string(run->record, "target");
    ck_table_text(table, run->name);
    if (run->has_data)
        ck_table_number(table, (double)run->bytes, ck_format_bytes(run->bytes));
    else
        ck_table_text(table, "no data")->tone = CK_TONE_WARN;
    ck_table_text(table, date);
    ck_table_text(table, target ? target : "");
    ck_table_text(table, commit ? commit : "");
    ck_table_text(table, command ? command : "");
}

static bool run_list(CkContext *context, GError **error)
{
    g_auto(CkProfilePlaces) places = {0};
    if (!ck_rocprof_places_with_runs(context, &places, error))
        return false;
    g_autoptr(GPtrArray) runs = ck_runs_list(places.runs);
    if (ck_context_json(context)) {
        print_runs_json(runs);
        return true;
    }
    if (runs->len == 0) {
        ck_note("No runs in %s. 'ck rocprof run NAME PROGRAM' records one.", places.runs);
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
    for (guint i = 0; i < runs->len; i++)
        add_run_row(table, runs->pdata[i]);
    ck_report_print(report, stdout);
    return true;
}

const CkCommand ck_rocprof_list = {
    .name = "list",
    .summary = "List the saved runs",
    .flags = CK_USES_SAVED_PROFILES | CK_TAKES_JSON,
    .run = run_list,
};

static bool choose_named(const CkArgs *args, const char *runs, GPtrArray *paths, GError **error)
{
    for (guint i = 0; i < args->operands->len; i++) {
        g_autofree char *path = ck_runs_find(runs, ck_args_operand(args, i), error);
        if (!path || !ck_run_check_removable(path, error))
            return false;
        ck_strings_add_once(paths, path);
    }
    return true;
}

static bool choose_all(const CkArgs *args, const char *runs, GPtrArray *paths, GError **error)
{
    g_autoptr(GPtrArray) names = ck_runs_names(runs);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(runs, names->pdata[i], NULL);
        if (ck_is_run(path))
            g_ptr_array_add(paths, g_steal_pointer(&path));
        else
            ck_note("Keeping %s, which is not a run", path);
    }
    g_autofree char *question =
        g_strdup_printf("Remove %u run%s from %s?", paths->len, ck_plural(paths->len), runs);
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
    g_autoptr(GPtrArray) paths = ck_strings_new();
    if (!ck_rocprof_places_with_runs(context, &places, error) ||
        !(all ? choose_all : choose_named)(args, places.runs, paths, error))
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
    .options = clean_options,
    .flags = CK_USES_SAVED_PROFILES | CK_TAKES_DRY_RUN,
    .completes = CK_COMPLETE_RUNS,
    .run = run_clean,
};
