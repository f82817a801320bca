#include "testing/run.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "format/json.h"
#include "testing/ctest.h"
#include "testing/select.h"
#include "tree/architectures.h"
#include "tree/multi_config.h"
#include "tree/tools.h"
#include "tree/tree.h"

#include <signal.h>
#include <unistd.h>

double ck_test_timeout(const CkTestRun *run, const CkTest *test)
{
    const char *own = ck_test_property(test, "TIMEOUT");
    return own && (run->timeout_is_default || run->timeout == 0) ? g_ascii_strtod(own, NULL)
                                                                 : run->timeout;
}

GPtrArray *ck_test_arguments(const CkTestRun *run, const CkTest *test)
{
    GPtrArray *arguments = g_ptr_array_new();
    const bool is_fixture = run->tests->len > 1 && (ck_test_property(test, "FIXTURES_SETUP") ||
                                                    ck_test_property(test, "FIXTURES_CLEANUP"));
    for (guint i = 0; !is_fixture && i < run->arguments->len; i++)
        if (!g_str_has_prefix(run->arguments->pdata[i], CK_GTEST_FILTER) ||
            !ck_test_gtest_case(test))
            g_ptr_array_add(arguments, run->arguments->pdata[i]);
    return arguments;
}

/* Those that the tree's kernels can run on, or all of them when that leaves none. */
static GPtrArray *choose_gpus(const CkGpus *gpus, GHashTable *cache)
{
    g_autoptr(GPtrArray) amd = ck_gpus_for_work(gpus, CK_VENDOR_AMD);
    const bool uses_nvidia = amd->len == 0 || !ck_architectures_of_cache(cache, CK_VENDOR_AMD);
    g_autoptr(GPtrArray) nvidia = ck_gpus_for_work(gpus, CK_VENDOR_NVIDIA);
    const CkVendor vendor = uses_nvidia && nvidia->len ? CK_VENDOR_NVIDIA : CK_VENDOR_AMD;
    GPtrArray *usable = vendor == CK_VENDOR_AMD ? amd : nvidia;
    const char *list = ck_architectures_of_cache(cache, vendor);
    g_autoptr(GPtrArray) matching = g_ptr_array_new();
    for (guint i = 0; list && i < usable->len; i++) {
        const CkGpu *gpu = usable->pdata[i];
        if (!gpu->target || ck_architectures_cover(list, gpu->target))
            g_ptr_array_add(matching, usable->pdata[i]);
    }
    return g_ptr_array_ref(matching->len ? matching : usable);
}

static bool has_argument(const CkTestRun *run, const char *prefix, bool wanted)
{
    for (guint i = 0; i < run->arguments->len; i++)
        if (g_str_has_prefix(run->arguments->pdata[i], prefix) == wanted)
            return true;
    return false;
}

/* Whether its exit status alone tells how it went. */
static bool can_run_alone(const CkTest *test)
{
    static const char *const for_ctest[] = {
        "PASS_REGULAR_EXPRESSION",  "FAIL_REGULAR_EXPRESSION", "SKIP_REGULAR_EXPRESSION",
        "ENVIRONMENT_MODIFICATION", "TIMEOUT_AFTER_MATCH",     "REQUIRED_FILES",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(for_ctest); i++)
        if (ck_test_property(test, for_ctest[i]))
            return false;
    return !ck_test_property_is_on(test, "WILL_FAIL");
}

static CkProc *command_of(const CkTestRun *run, const CkTest *test, bool alone)
{
    g_autofree char *program = ck_test_find_program(test);
    CkProc *proc = ck_proc_new(program ? program : test->command->pdata[0], NULL);
    g_autofree char *usual = ck_tree_usual_program(run->tree, test->name);
    g_autofree char *real = ck_path_resolve(proc->argv->pdata[0], test->dir);
    /* BUILD/bin/NAME runs in BUILD, and the user's own arguments take the place of ctest's. */
    const bool is_usual = alone && g_str_equal(real, usual) && !ck_test_gtest_case(test);
    for (guint i = 1; i < test->command->len && !(is_usual && has_argument(run, "--gtest_", false));
         i++)
        ck_proc_add(proc, test->command->pdata[i], NULL);
    g_autoptr(GPtrArray) arguments = ck_test_arguments(run, test);
    ck_proc_add_all(proc, arguments);
    const char *dir = ck_test_property(test, "WORKING_DIRECTORY");
    ck_proc_set_dir(proc, dir ? dir : is_usual ? run->tree->dir : test->dir);
    g_auto(GStrv) environment = ck_test_property_list(test, "ENVIRONMENT");
    for (size_t i = 0; environment[i]; i++)
        if (strchr(environment[i], '='))
            g_ptr_array_add(proc->env, g_strdup(environment[i]));
    return proc;
}

static char *describe_status(int status)
{
    const int number = status - CK_STATUS_SIGNAL_BASE;
    return number > 0 && number < SIGRTMIN
               ? g_strdup_printf("status %d: %s", status, g_strsignal(number))
               : g_strdup_printf("status %d", status);
}

static bool run_alone(const CkTestRun *run, CkProc *proc, GPtrArray *results, GError **error)
{
    const CkTest *test = run->tests->pdata[0];
    const double timeout = ck_test_timeout(run, test);
    if (run->to_stderr)
        proc->fds[1] = STDERR_FILENO;
    /* A group of its own can be killed whole, but would be stopped for reading the terminal. */
    proc->own_group = timeout > 0;
    if (proc->own_group && isatty(STDIN_FILENO))
        proc->fds[0] = CK_PROC_DEV_NULL;
    const gint64 start = g_get_monotonic_time();
    if (timeout > 0)
        proc->deadline = start + (gint64)(MIN(timeout, 1e9) * G_USEC_PER_SEC);
    if (!ck_proc_start(proc, error))
        return false;
    ck_proc_wait(proc, NULL);
    if (!ck_signals_check(error))
        return false;

    const char *own_skip = ck_test_property(test, "SKIP_RETURN_CODE");
    const bool skipped =
        proc->status == (own_skip ? g_ascii_strtoll(own_skip, NULL, 10) : CK_TEST_SKIP_STATUS);
    const CkTestStatus status = proc->timed_out ? CK_TEST_TIMEOUT
                                : skipped       ? CK_TEST_SKIPPED
                                : proc->status  ? CK_TEST_FAILED
                                                : CK_TEST_PASSED;
    CkTestResult *result = ck_test_results_add(
        results, test->name, status, (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
    if (status == CK_TEST_FAILED)
        result->detail = describe_status(proc->status);
    return skipped || ck_pass_status(proc->timed_out ? CK_STATUS_FAILED : proc->status, error);
}

/* gtest passes when its filter leaves no test, but the reports that it wrote give it away. */
static bool filter_left_nothing(const char *reports)
{
    g_autoptr(GPtrArray) names = ck_dir_list(reports, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(reports, names->pdata[i], NULL);
        g_autoptr(CkJson) report = ck_json_load(path, NULL);
        if (ck_json_int(report, "tests", 1) > ck_json_int(report, "disabled", 0) ||
            ck_json_length(ck_json_get(report, "testsuites")) > 0)
            return false;
    }
    return names && names->len > 0;
}

static bool run_in(const CkTestRun *run, bool alone, const char *scratch, GPtrArray *results,
                   GError **error)
{
    g_autoptr(CkGpus) gpus = ck_gpus_discover(CK_GPUS_FROM_FILES);
    g_autoptr(GPtrArray) chosen = choose_gpus(gpus, run->tree->cache);
    const bool pins = gpus->visible->len > 1 && chosen->len > 0;
    g_autofree char *reports = g_strconcat(scratch, "/gtest/", NULL);
    g_autofree char *output = g_strconcat("json:", reports, NULL);
    const bool checks_filter =
        has_argument(run, CK_GTEST_FILTER, true) && !ck_getenv("GTEST_OUTPUT");

    g_autoptr(CkProc) proc =
        alone ? command_of(run, run->tests->pdata[0], true) : ck_tree_ctest(run->tree);
    if (checks_filter)
        ck_proc_setenv(proc, "GTEST_OUTPUT", output);
    if (alone && pins && chosen->len == 1)
        ck_gpu_pin(chosen->pdata[0], proc);
    if (!(alone ? run_alone(run, proc, results, error)
                : ck_ctest_run(&(CkCtestRun){run, scratch, chosen, pins}, proc, results, error)))
        return false;
    if (!checks_filter || !filter_left_nothing(reports))
        return true;
    g_ptr_array_set_size(results, 0);
    return ck_fail(error, CK_ERROR_NOT_FOUND,
                   "the filter matches no test case\n--gtest_list_tests shows a program's cases.");
}

bool ck_tests_run(const CkTestRun *run, GPtrArray *results, GError **error)
{
    const bool alone = run->by_name && run->tests->len == 1 && can_run_alone(run->tests->pdata[0]);
    if (ck_dry_run()) {
        for (guint i = 0; i < run->tests->len; i++) {
            g_autoptr(CkProc) proc = command_of(run, run->tests->pdata[i], alone);
            ck_proc_run(proc, NULL);
        }
        return true;
    }
    g_autofree char *scratch = g_dir_make_tmp("ck-test-XXXXXX", error);
    if (!scratch)
        return false;
    ck_signals_hold();
    const bool passed = run_in(run, alone, scratch, results, error);
    ck_remove_tree(scratch, NULL);
    ck_signals_release();
    return passed;
}
