#include "builder/failure_report.h"

#include <unistd.h>

typedef enum {
    BETWEEN_REPORTS,
    AT_COMMAND,
    PASSING, /* lines are shown as they come */
    HOLDING, /* in case none is an error that a digest can tell of */
    HIDING,  /* the digest is out */
} State;

struct CkFailureReports {
    const CkTree *tree;
    const CkNinjaRequest *request;
    GString *shown;
    GPtrArray *failures;
    GHashTable *causes; /* of the errors that have been shown */
    State state;
    char *first_line;
    GString *held;
    bool shortened;
    unsigned repeats;
};

CkFailureReports *ck_failure_reports_new(const CkTree *tree, const CkNinjaRequest *request,
                                         GString *shown)
{
    CkFailureReports *reports = g_new(CkFailureReports, 1);
    *reports = (CkFailureReports){
        .tree = tree,
        .request = request,
        .shown = shown,
        .failures = g_ptr_array_new_with_free_func((GDestroyNotify)ck_failure_free),
        .causes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .held = g_string_new(NULL),
    };
    return reports;
}

void ck_failure_reports_free(CkFailureReports *reports)
{
    g_ptr_array_unref(reports->failures);
    g_hash_table_unref(reports->causes);
    g_string_free(reports->held, TRUE);
    g_free(reports->first_line);
    g_free(reports);
}

static CkFailure *latest(const CkFailureReports *reports)
{
    return reports->failures->pdata[reports->failures->len - 1];
}

static void hold(const CkFailureReports *reports, const char *line)
{
    g_string_append_c(g_string_append(reports->held, line), '\n');
}

static void release(CkFailureReports *reports, State next)
{
    g_string_append(reports->shown, reports->held->str);
    g_string_truncate(reports->held, 0);
    reports->state = next;
}

void ck_failure_reports_begin(CkFailureReports *reports, const char *heading, const char *line,
                              const char *plain)
{
    ck_failure_reports_end(reports);
    if (heading)
        hold(reports, heading);
    hold(reports, line);
    g_free(reports->first_line);
    reports->first_line = g_strdup(plain);
    reports->state = AT_COMMAND;
    if (reports->failures->len == CK_REPORTS_MAX_FAILURES)
        release(reports, BETWEEN_REPORTS);
}

/* A project's own command is short, and may be all that says what failed. */
static void take_command(CkFailureReports *reports, const char *line, const char *plain)
{
    const CkTree *tree = reports->tree;
    const char *root = ck_tree_value(tree, "CMAKE_HOME_DIRECTORY");
    CkFailure *failure = ck_failure_new(tree->dir, root, reports->first_line, plain);
    g_ptr_array_add(reports->failures, failure);
    const bool shortens = reports->request->short_errors && (failure->source || failure->links);
    reports->shortened |= shortens;
    if (!shortens)
        hold(reports, line);
    if (shortens && failure->source)
        reports->state = HOLDING;
    else
        release(reports, PASSING);
}

bool ck_failure_reports_take(CkFailureReports *reports, const char *line, const char *plain)
{
    if (reports->state == BETWEEN_REPORTS)
        return false;
    if (reports->state == AT_COMMAND) {
        take_command(reports, line, plain);
        return true;
    }
    ck_diagnostics_read(latest(reports)->diagnostics, plain);
    if (reports->state == HIDING ||
        (reports->state == HOLDING && ck_failure_first_error(latest(reports))))
        return true;
    hold(reports, line);
    if (reports->state == PASSING || reports->held->len > CK_REPORTS_MAX_HELD_BYTES)
        release(reports, PASSING);
    return true;
}

void ck_failure_reports_show(CkFailureReports *reports)
{
    if (reports->state != HOLDING)
        return;
    const CkDiagnostic *error = ck_failure_first_error(latest(reports));
    if (!error) {
        release(reports, PASSING);
        return;
    }
    const CkNinjaRequest *request = reports->request;
    const int fd = request->to_stderr ? STDERR_FILENO : STDOUT_FILENO;
    const bool is_new = g_hash_table_add(reports->causes, ck_diagnostic_cause(error));
    g_autofree char *digest = is_new ? request->view->digest(fd, latest(reports)) : NULL;
    reports->repeats += !digest;
    g_string_assign(reports->held, digest ? digest : "");
    release(reports, HIDING);
}

void ck_failure_reports_end(CkFailureReports *reports)
{
    ck_failure_reports_show(reports);
    release(reports, BETWEEN_REPORTS);
}

void ck_failure_reports_hand_over(const CkFailureReports *reports, CkNinjaResult *result)
{
    result->failures = g_ptr_array_ref(reports->failures);
    result->shortened = reports->shortened;
    result->repeats = reports->repeats;
}
