#include "testing/run.h"

#include "base/dry_run.h"
#include "base/escapes.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/prefix.h"
#include "base/signals.h"
#include "base/text.h"
#include "testing/ctest_output.h"
#include "testing/gpus.h"
#include "testing/guard.h"
#include "testing/wrapper.h"
#include "testing/wrapper_files.h"

#include <signal.h>
#include <unistd.h>

#define TEST_LOG CK_TREE_STATE_DIR "/test.log"
#define MOST_LOG_BYTES (1024 * CK_MIB)
enum {
    CTEST_FAILED_STATUS = 8,
    MOST_CHATTER_BYTES = 4096,
};

static bool gets_arguments(const CkTestRun *run, const CkTest *test)
{
    return !test->is_fixture || test == run->shown || run->tests->len == 1;
}

static void print_command(const CkTestRun *run, const CkTest *test)
{
    g_autoptr(CkProc) proc = ck_proc_new(test->command->pdata[0], NULL);
    for (guint i = 1; i < test->command->len; i++)
        ck_proc_add(proc, test->command->pdata[i], NULL);
    ck_proc_put_in_front(proc, test == run->shown ? run->debugger : NULL);
    ck_proc_put_in_front(proc, run->launcher);
    g_autoptr(GPtrArray) arguments = ck_test_arguments(test->command, run->arguments);
    ck_proc_add_all(proc, gets_arguments(run, test) ? arguments : NULL);
    ck_proc_set_dir(proc, test->dir);
    for (guint i = 0; i < test->environment->len; i++)
        g_ptr_array_add(proc->env, g_strdup(test->environment->pdata[i]));
    ck_proc_run(proc, NULL);
}

/* Whether it is ck that has tests run at once, one on each GPU. */
static bool spreads_over_gpus(const CkTestRun *run, const CkWrapperRequest *request)
{
    return request->gpu_masks->len > 1 && !run->parallel && !run->tree->test_preset &&
           !ck_getenv("CTEST_PARALLEL_LEVEL");
}

static CkWrapperRequest *new_request(const CkTestRun *run)
{
    CkWrapperRequest *request = ck_wrapper_request_new();
    request->build_dir = g_strdup(run->tree->dir);
    request->configuration = g_strdup(ck_ctest_configuration(run->tree, run->ctest));
    request->own_masks = ck_gpu_masks_text();
    for (guint i = 0; i < run->arguments->len; i++)
        g_ptr_array_add(request->arguments, g_strdup(run->arguments->pdata[i]));
    for (guint i = 0; i < run->launcher->len; i++)
        g_ptr_array_add(request->launcher, g_strdup(run->launcher->pdata[i]));
    for (guint i = 0; run->debugger && i < run->debugger->len; i++)
        g_ptr_array_add(request->debugger, g_strdup(run->debugger->pdata[i]));
    GPtrArray *masks = run->launcher->len ? ck_strings_new() : ck_test_gpu_masks(run->tree);
    /* A test that runs alone has no GPU to share. */
    if (run->shown && masks->len > 1)
        g_ptr_array_set_size(masks, 0);
    g_ptr_array_extend_and_steal(request->gpu_masks, masks);
    for (guint i = 0; i < run->tests->len; i++) {
        const CkTest *test = run->tests->pdata[i];
        if (!gets_arguments(run, test))
            g_ptr_array_add(request->fixtures, g_strdup(test->key));
        if (request->gpu_masks->len > 0 && ck_test_needs_all_gpus(test, run->tree))
            g_ptr_array_add(request->unpinned, g_strdup(test->key));
    }
    request->shown = run->shown ? g_strdup(run->shown->key) : NULL;
    request->judged_by_status = run->shown && run->shown->judged_by_status;
    return request;
}

static void append_property(GString *code, const CkTest *test, const char *name, const char *value)
{
    g_string_append(code, "set_tests_properties(");
    ck_cmake_append_argument(code, test->name);
    g_string_append_printf(code, " PROPERTIES %s", name);
    ck_cmake_append_argument(code, value);
    g_string_append(code, ")\n");
}

static void append_program(GString *code, const CkTest *program)
{
    g_string_append(code, "add_test(");
    ck_cmake_append_argument(code, program->name);
    ck_cmake_append_argument(code, program->command->pdata[0]);
    g_string_append(code, ")\n");
    append_property(code, program, "WORKING_DIRECTORY", program->dir);
}

/* All that ck changes in ctest's tests. A property is set for every test of that name. */
static char *write_additions(const CkTestRun *run, const CkWrapperRequest *request)
{
    g_autoptr(GHashTable) with_skip_status = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < run->tests->len; i++) {
        const CkTest *test = run->tests->pdata[i];
        if (test->has_skip_status)
            g_hash_table_add(with_skip_status, test->name);
    }
    g_autofree char *timeout = g_strdup_printf("%.3f", run->timeout);
    GString *code = g_string_new(NULL);
    for (guint i = 0; i < run->tests->len; i++) {
        const CkTest *test = run->tests->pdata[i];
        if (!test->number)
            append_program(code, test);
        if (!g_hash_table_contains(with_skip_status, test->name))
            append_property(code, test, "SKIP_RETURN_CODE", G_STRINGIFY(CK_TEST_SKIP_STATUS));
        if (run->timeout > 0 && !run->timeout_is_default)
            append_property(code, test, "TIMEOUT", timeout);
        if (spreads_over_gpus(run, request) && ck_strings_contain(request->unpinned, test->key))
            append_property(code, test, "RUN_SERIAL", "ON");
    }
    return g_string_free(code, FALSE);
}

static void add_options(const CkTestRun *run, const CkWrapperRequest *request, CkProc *ctest)
{
    ck_proc_add(ctest, "--output-on-failure", NULL);
    if (run->parallel || spreads_over_gpus(run, request))
        ck_proc_addf(ctest, "-j%u", run->parallel ? run->parallel : request->gpu_masks->len);
    if (run->timeout > 0 && run->timeout_is_default) {
        ck_proc_add(ctest, "--timeout", NULL);
        ck_proc_addf(ctest, "%.3f", run->timeout);
    }
    ck_proc_add_all(ctest, run->ctest->fixtures);
    ck_proc_add_all(ctest, run->ctest->running);
}

/* Programs that are no test of the project are numbered after those that are. */
static bool select_tests(const CkTestRun *run, const CkScratch *scratch, CkProc *ctest,
                         CkCtestReader *reader, GError **error)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(unsigned));
    unsigned last = run->known->len;
    for (guint i = 0; i < run->tests->len; i++) {
        const CkTest *test = run->tests->pdata[i];
        const unsigned number = test->number ? test->number : ++last;
        g_array_append_val(numbers, number);
        ck_ctest_reader_expect(reader, test, number);
    }
    return ck_ctest_select(ctest, numbers, scratch, error);
}

typedef struct {
    const CkTestRun *run;
    CkCtestReader *reader;
    GString *chatter; /* its last lines, which tell why ctest failed when no test did */
} Display;

static void display_line(const char *coloured, void *data)
{
    const Display *display = data;
    const CkTestRun *run = display->run;
    g_autofree char *line = ck_strip_escapes(g_strdup(coloured));
    const CkCtestLine kind = ck_ctest_read_line(display->reader, line);
    if (kind == CK_CTEST_CHATTER) {
        if (display->chatter->len > MOST_CHATTER_BYTES)
            g_string_truncate(display->chatter, 0);
        if (*line && display->reader->in_summary)
            g_string_append_printf(display->chatter, "\n%s", line);
        return;
    }
    if (run->shown && kind == CK_CTEST_PROGRESS)
        return;
    if (run->shown && kind == CK_CTEST_OUTPUT && display->reader->failed->test == run->shown)
        return;
    run->show(run->to_stderr ? STDERR_FILENO : STDOUT_FILENO, coloured);
}

/* A preset can make ctest quiet, and no option undoes that. Its log still gets every line. Returns
 * the log's path, or NULL for a ctest that prints. */
static char *log_if_quiet(const CkTestRun *run, const CkScratch *scratch, CkProc *ctest)
{
    const CkPreset *preset = run->tree->test_preset;
    if (!preset || !preset->is_quiet)
        return NULL;
    const char *named = run->ctest->output_log ? run->ctest->output_log : preset->output_log;
    char *log = named ? g_strdup(named) : g_build_filename(scratch->dir, "output", NULL);
    if (!named)
        ck_proc_add(ctest, "-O", log, NULL);
    return log;
}

static void read_log(CkCtestReader *reader, const char *path)
{
    g_autofree char *text =
        ck_is_file(path) ? ck_file_read(path, MOST_LOG_BYTES, NULL, NULL) : NULL;
    g_autoptr(GString) log = g_string_new(text);
    /* ctest 3.25 breaks the line of a result that comes after a message. */
    g_string_replace(log, ".\n***", ".***", 0);
    g_string_replace(log, ".\n   Passed ", ".   Passed ", 0);
    for (char *rest = log->str; rest;)
        ck_ctest_read_line(reader, strsep(&rest, "\n"));
}

static void set_detail(CkTestResult *result, char *detail)
{
    g_free(result->detail);
    result->detail = detail;
}

static char *describe_status(int status)
{
    const int number = status - CK_STATUS_SIGNAL_BASE;
    return number > 0 && number < SIGRTMIN
               ? g_strdup_printf("status %d: %s", status, g_strsignal(number))
               : g_strdup_printf("status %d", status);
}

static void add_details(const CkTestRun *run, const CkScratch *scratch, const GPtrArray *results)
{
    for (guint i = 0; i < results->len; i++) {
        CkTestResult *result = results->pdata[i];
        g_auto(CkWrapperReport) report = ck_wrapper_report_load(scratch->dir, result->test->key);
        /* ctest prints hundredths. */
        if (result->status != CK_TEST_TIMEOUT && report.seconds > 0)
            result->seconds = report.seconds;
        if (result->status != CK_TEST_FAILED)
            continue;
        /* The wrapper's reason has not gone the way of the test's own output. */
        if (report.not_started && result->test == run->shown)
            run->show(STDERR_FILENO, g_strchomp(result->output->str));
        if (report.not_started)
            set_detail(result, g_strdup("Not Run"));
        else if (report.status != 0 && result->test->judged_by_status)
            set_detail(result, describe_status(report.status));
    }
}

/* The filters that let some test run a case. The user's does where it selected a test that is one.
 */
static GHashTable *find_useful_filters(const CkTestRun *run, const CkScratch *scratch)
{
    GHashTable *useful = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < run->tests->len; i++) {
        const CkTest *test = run->tests->pdata[i];
        g_auto(CkWrapperReport) report = ck_wrapper_report_load(scratch->dir, test->key);
        if (report.effect == CK_FILTER_RAN_CASES || report.effect == CK_FILTER_IN_OTHER_SHARDS)
            g_hash_table_add(useful, g_steal_pointer(&report.filter));
        if (run->gtest_filter && ck_command_gtest_case(test->command) && !test->is_fixture)
            g_hash_table_add(useful, g_strdup(run->gtest_filter));
    }
    return useful;
}

static CkTestResult *find_result(const GPtrArray *results, const CkTest *test)
{
    for (guint i = 0; i < results->len; i++)
        if (((const CkTestResult *)results->pdata[i])->test == test)
            return results->pdata[i];
    return NULL;
}

/* A test that ran no case is skipped if its filter matched elsewhere, and else has failed. Returns
 * a filter that matched nowhere, or NULL. */
static char *revoke_empty_passes(const CkTestRun *run, const CkScratch *scratch,
                                 const GPtrArray *results)
{
    g_autoptr(GHashTable) useful = find_useful_filters(run, scratch);
    char *useless = NULL;
    for (guint i = 0; i < run->tests->len; i++) {
        const CkTest *test = run->tests->pdata[i];
        g_auto(CkWrapperReport) report = ck_wrapper_report_load(scratch->dir, test->key);
        if (report.effect != CK_FILTER_MATCHED_NOTHING)
            continue;
        CkTestResult *result = find_result(results, test);
        if (result && result->status != CK_TEST_PASSED)
            continue;
        const bool is_useful = g_hash_table_contains(useful, report.filter);
        if (result) {
            result->status = is_useful ? CK_TEST_SKIPPED : CK_TEST_FAILED;
            result->ran_no_case = true;
            set_detail(result, g_strdup("no case passes the filter"));
        }
        if (!is_useful && !useless)
            useless = g_steal_pointer(&report.filter);
    }
    return useless;
}

/* A test that was named and ran alone passes its own status on. */
static int status_of_failure(const CkTestRun *run, const CkScratch *scratch,
                             const CkTestResult *first)
{
    if (!run->shown || run->tests->len > 1 || !run->shown->judged_by_status)
        return CTEST_FAILED_STATUS;
    if (first->status == CK_TEST_TIMEOUT)
        return CK_STATUS_FAILED;
    g_auto(CkWrapperReport) report = ck_wrapper_report_load(scratch->dir, run->shown->key);
    return report.status ? report.status : CTEST_FAILED_STATUS;
}

/* What ctest made of the debugger says nothing about the test, which so gets no result. */
static bool conclude_debugging(const CkTestRun *run, const CkScratch *scratch, GPtrArray *results,
                               GError **error)
{
    g_auto(CkWrapperReport) report = ck_wrapper_report_load(scratch->dir, run->shown->key);
    g_ptr_array_remove(results, find_result(results, run->shown));
    if (!ck_signals_check(error))
        return false;
    if (report.seconds <= 0)
        return ck_fail(error, CK_ERROR_FAILED, "%s did not run, so there was nothing to debug",
                       run->shown->name);
    return ck_pass_status(report.status, error);
}

static bool conclude(const Display *display, const CkScratch *scratch, int ctest_status,
                     GError **error)
{
    const CkTestRun *run = display->run;
    const GPtrArray *results = display->reader->results;
    const bool any_failed = ck_test_results_count(results, CK_TEST_FAILED) > 0 ||
                            ck_test_results_count(results, CK_TEST_TIMEOUT) > 0;
    add_details(run, scratch, results);
    g_autofree char *useless_filter = revoke_empty_passes(run, scratch, results);
    if (!ck_signals_check(error))
        return false;
    if (any_failed && ctest_status == CTEST_FAILED_STATUS)
        return ck_pass_status(status_of_failure(run, scratch, results->pdata[0]), error);
    if (ctest_status != 0)
        return ck_fail_status(error, ctest_status, "ctest failed with status %d%s", ctest_status,
                              display->chatter->str);
    if (useless_filter)
        return ck_fail(error, CK_ERROR_NOT_FOUND,
                       "the filter '%s' matches no test case\n"
                       "--gtest_list_tests shows a program's cases.",
                       useless_filter);
    if (results->len < run->tests->len)
        return ck_fail(error, CK_ERROR_FAILED, "ctest ran only %u of the %u selected tests",
                       results->len, run->tests->len);
    return !any_failed || ck_pass_status(CTEST_FAILED_STATUS, error);
}

/* The one place with the output of the tests that passed. Any later ctest replaces its own. */
static void keep_log(const CkTree *tree)
{
    g_autofree char *log = g_build_filename(tree->dir, "Testing/Temporary/LastTest.log", NULL);
    g_autofree char *kept = g_build_filename(tree->dir, TEST_LOG, NULL);
    ck_file_copy(log, kept, NULL);
}

static bool run_ctest(const CkTestRun *run, const CkWrapperRequest *request,
                      const CkScratch *scratch, GPtrArray *results, GError **error)
{
    g_autofree char *additions = write_additions(run, request);
    g_autoptr(CkProc) ctest =
        ck_ctest_for_running(run->tree, run->ctest, scratch, additions, error);
    g_autoptr(CkCtestReader) reader = ck_ctest_reader_new(results);
    if (!ctest || !select_tests(run, scratch, ctest, reader, error))
        return false;
    add_options(run, request, ctest);
    g_autofree char *quiet_log = log_if_quiet(run, scratch, ctest);
    ck_guard_put_in_front(ctest, scratch->dir);
    if (!run->shown)
        ctest->fds[0] = CK_PROC_DEV_NULL;

    g_autoptr(GString) chatter = g_string_new(NULL);
    Display display = {run, reader, chatter};
    g_autoptr(GError) cause = NULL;
    if (!ck_proc_run_lines(ctest, display_line, &display, &cause) && ctest->status == 0) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (quiet_log && !ck_signals_caught())
        read_log(reader, quiet_log);
    if (run->debugger)
        return conclude_debugging(run, scratch, results, error);
    if (!ck_signals_caught())
        keep_log(run->tree);
    return conclude(&display, scratch, ctest->status, error);
}

bool ck_tests_run(const CkTestRun *run, GPtrArray *results, GError **error)
{
    if (ck_dry_run()) {
        for (guint i = 0; i < run->tests->len; i++)
            if (!((const CkTest *)run->tests->pdata[i])->is_disabled)
                print_command(run, run->tests->pdata[i]);
        return true;
    }
    g_autoptr(CkWrapperRequest) request = new_request(run);
    /* Copies that ctest leaves alone, and hands down to the wrapper. */
    g_auto(CkFd) out = run->shown ? dup(run->to_stderr ? STDERR_FILENO : STDOUT_FILENO) : -1;
    g_auto(CkFd) err = run->shown ? dup(STDERR_FILENO) : -1;
    request->shown_fds[0] = out;
    request->shown_fds[1] = err;
    g_autoptr(CkScratch) scratch = ck_scratch_new(error);
    if (!scratch || !ck_wrapper_request_save(request, scratch->dir, error))
        return false;
    return run_ctest(run, request, scratch, results, error);
}
