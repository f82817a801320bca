#include "testing/ctest.h"

#include "base/file.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "format/json.h"
#include "host/gpu.h"
#include "testing/select.h"
#include "tree/tree.h"

#include <stdlib.h>
#include <unistd.h>

#define TEST_LOG CK_TREE_STATE_DIR "/test.log"
enum {
    CTEST_FAILED_STATUS = 8
};

/* A bracket argument, in which nothing is special. CMake drops a first line break. */
static void append_argument(GString *file, const char *text)
{
    g_autoptr(GString) fence = g_string_new("=");
    while (strstr(text, fence->str))
        g_string_append_c(fence, '=');
    g_string_append_printf(file, " [%s[\n%s]%s]", fence->str, text, fence->str);
}

static void append_property(GString *file, const char *name, const char *value)
{
    append_argument(file, name);
    append_argument(file, value);
}

/* A test that asks for the whole machine, or for resources of its own, sees every GPU. */
static bool needs_whole_machine(const CkTest *test)
{
    return ck_test_property_is_on(test, "RUN_SERIAL") || ck_test_property(test, "RESOURCE_GROUPS");
}

static void append_properties(GString *file, const CkCtestRun *request, const CkTest *test,
                              const CkTestResult *last)
{
    g_autofree char *cost = g_strdup_printf("%.3f", last ? last->seconds : 0);
    g_autofree char *timeout = g_strdup_printf("%.3f", ck_test_timeout(request->run, test));
    append_property(file, "WORKING_DIRECTORY", test->dir);
    append_property(file, "SKIP_RETURN_CODE", G_STRINGIFY(CK_TEST_SKIP_STATUS));
    if (last && (request->gpus->len > 1 || request->run->parallel > 1))
        append_property(file, "COST", cost);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, test->properties);
    for (gpointer name, value; g_hash_table_iter_next(&iter, &name, &value);)
        if (!g_str_equal(name, "RESOURCE_GROUPS"))
            append_property(file, name, value);
    if (ck_test_timeout(request->run, test) > 0)
        append_property(file, "TIMEOUT", timeout);
    if (needs_whole_machine(test))
        append_property(file, "RUN_SERIAL", "ON");
    else if (request->pins)
        append_property(file, "RESOURCE_GROUPS", "gpus:1");
}

static void append_test(GString *file, const CkCtestRun *request, const CkTest *test,
                        const CkTestResult *last)
{
    g_autofree char *program = ck_test_find_program(test);
    g_string_append(file, "add_test(");
    append_argument(file, test->name);
    if (request->pins && program && !needs_whole_machine(test)) {
        g_autofree char *pin = g_build_filename(request->scratch, "pin", NULL);
        append_argument(file, "/bin/sh");
        append_argument(file, pin);
    }
    append_argument(file, program ? program : test->command->pdata[0]);
    for (guint i = 1; i < test->command->len; i++)
        append_argument(file, test->command->pdata[i]);
    g_autoptr(GPtrArray) arguments = ck_test_arguments(request->run, test);
    for (guint i = 0; i < arguments->len; i++)
        append_argument(file, arguments->pdata[i]);
    g_string_append(file, ")\nset_tests_properties(");
    append_argument(file, test->name);
    g_string_append(file, " PROPERTIES");
    append_properties(file, request, test, last);
    g_string_append(file, ")\n");
}

static bool write_in(const CkCtestRun *request, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(request->scratch, name, NULL);
    return ck_file_write(path, text, -1, error);
}

static bool write_test_file(const CkCtestRun *request, GError **error)
{
    const CkTestRun *run = request->run;
    g_autoptr(GPtrArray) earlier = ck_test_results_load(run->tree->dir, NULL);
    g_autoptr(GHashTable) last = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; earlier && i < earlier->len; i++)
        g_hash_table_insert(last, ((CkTestResult *)earlier->pdata[i])->name, earlier->pdata[i]);
    g_autoptr(GString) file = g_string_new(NULL);
    for (guint i = 0; i < run->tests->len; i++) {
        const CkTest *test = run->tests->pdata[i];
        append_test(file, request, test, g_hash_table_lookup(last, test->name));
    }
    g_autofree char *own_settings = g_build_filename(run->tree->dir, "CTestCustom.cmake", NULL);
    g_autoptr(GString) settings = g_string_new("include(");
    append_argument(settings, own_settings);
    g_string_append(settings, " OPTIONAL)\n");
    return write_in(request, "CTestTestfile.cmake", file->str, error) &&
           write_in(request, "CTestCustom.cmake", settings->str, error);
}

/* ctest tells a test which GPU is its own in a variable that no GPU runtime reads. */
static bool write_pin_script(const CkCtestRun *request, GError **error)
{
    g_autoptr(GString) script = g_string_new("case $CTEST_RESOURCE_GROUP_0_GPUS in\n");
    for (guint i = 0; i < request->gpus->len; i++) {
        g_autoptr(CkProc) pinned = ck_proc_new("", NULL);
        ck_gpu_pin(request->gpus->pdata[i], pinned);
        g_string_append_printf(script, "id:%u,*)\n", i);
        for (guint j = 0; j < pinned->env->len; j++) {
            g_autofree char *word = ck_shell_quote(pinned->env->pdata[j]);
            g_string_append_printf(script, "    %s %s\n", strchr(word, '=') ? "export" : "unset",
                                   word);
        }
        g_string_append(script, "    ;;\n");
    }
    g_string_append(script, "esac\nexec \"$@\"\n");
    return write_in(request, "pin", script->str, error);
}

static bool share_out_gpus(const CkCtestRun *request, unsigned parallel, CkProc *ctest,
                           GError **error)
{
    g_autoptr(CkJson) spec = ck_json_new_object();
    CkJson *version = ck_json_add_object(spec, "version");
    ck_json_add_int(version, "major", 1);
    ck_json_add_int(version, "minor", 0);
    CkJson *machine = ck_json_add_object(ck_json_add_array(spec, "local"), NULL);
    CkJson *gpus = ck_json_add_array(machine, "gpus");
    for (guint i = 0; i < request->gpus->len; i++) {
        g_autofree char *id = g_strdup_printf("%u", i);
        CkJson *gpu = ck_json_add_object(gpus, NULL);
        ck_json_add_string(gpu, "id", id);
        ck_json_add_int(gpu, "slots", (parallel + request->gpus->len - 1) / request->gpus->len);
    }
    g_autofree char *path = g_build_filename(request->scratch, "gpus.json", NULL);
    ck_proc_add(ctest, "--resource-spec-file", path, NULL);
    return ck_json_save(spec, path, error) && write_pin_script(request, error);
}

/* Skips blanks, a number and `after`. NULL when the text is something else. */
static const char *read_number(const char *text, const char *after, unsigned long *number)
{
    if (!text)
        return NULL;
    text += strspn(text, " ");
    char *end = NULL;
    *number = strtoul(text, &end, 10);
    if (!g_ascii_isdigit(*text))
        return NULL;
    end += strspn(end, " ");
    return g_str_has_prefix(end, after) ? end + strlen(after) : NULL;
}

static const char *skip_word(const char *text, const char *word)
{
    text = text ? text + strspn(text, " ") : NULL;
    return text && g_str_has_prefix(text, word) ? text + strlen(word) : NULL;
}

/* "7: name" gives the rest, if that is the seventh test. */
static const char *read_test(const CkCtestReader *reader, const char *text, const CkTest **test)
{
    unsigned long number = 0;
    text = read_number(text, ": ", &number);
    if (!text || number < 1 || number > reader->tests->len)
        return NULL;
    *test = reader->tests->pdata[number - 1];
    return g_str_has_prefix(text, (*test)->name) ? text + strlen((*test)->name) : NULL;
}

static CkTestStatus status_of(const char *verdict)
{
    if (g_str_has_prefix(verdict, "Passed"))
        return CK_TEST_PASSED;
    if (g_str_has_prefix(verdict, "Skipped") || g_str_has_prefix(verdict, "Not Run (Disabled)"))
        return CK_TEST_SKIPPED;
    return g_str_has_prefix(verdict, "Timeout") ? CK_TEST_TIMEOUT : CK_TEST_FAILED;
}

/* Takes "0.01 sec" off the end of `text`; 0 when it is not there. */
static double cut_seconds(char *text)
{
    if (!g_str_has_suffix(text, " sec"))
        return 0;
    char *start = text + strlen(text) - strlen(" sec");
    while (start > text && (g_ascii_isdigit(start[-1]) || start[-1] == '.'))
        start--;
    const double seconds = g_ascii_strtod(start, NULL);
    *start = '\0';
    return seconds;
}

static bool has_result(const CkCtestReader *reader, const CkTest *test)
{
    for (guint i = 0; i < reader->results->len; i++)
        if (g_str_equal(((const CkTestResult *)reader->results->pdata[i])->name, test->name))
            return true;
    return false;
}

/* " 3/12 Test  #7: name .......***Failed    0.01 sec". A test may print such lines itself, but not
 * with the next count, and the name that goes with the number. */
static bool read_result(CkCtestReader *reader, const char *line)
{
    unsigned long done = 0;
    unsigned long total = 0;
    const CkTest *test = NULL;
    const char *rest = read_number(read_number(line, "/", &done), "Test", &total);
    rest = read_test(reader, skip_word(rest, "#"), &test);
    if (!rest || done != reader->results->len + 1 || has_result(reader, test))
        return false;
    g_autofree char *verdict = g_strdup(rest + strspn(rest, " .*"));
    const double seconds = cut_seconds(verdict);
    const CkTestStatus status = status_of(g_strchomp(verdict));
    CkTestResult *result = ck_test_results_add(reader->results, test->name, status, seconds);
    if (status == CK_TEST_FAILED && !g_str_equal(verdict, "Failed"))
        result->detail = g_steal_pointer(&verdict);
    reader->printing = ck_test_status_is_failure(status) ? result : NULL;
    return true;
}

bool ck_ctest_read_line(CkCtestReader *reader, const char *line)
{
    const CkTest *test = NULL;
    unsigned long percent = 0;
    if (read_result(reader, line))
        return true;
    if (read_test(reader, skip_word(line, "Start"), &test)) {
        reader->printing = NULL;
        return true;
    }
    reader->finished |=
        reader->results->len == reader->tests->len && read_number(line, "% tests passed", &percent);
    if (reader->finished)
        return false;
    if (!reader->printing)
        return *line && !g_str_has_prefix(line, "Test project ");
    /* A verdict that quotes a regular expression has its time on the next line. */
    if (*line == ']' && reader->printing->seconds == 0) {
        g_autofree char *rest = g_strdup(line);
        reader->printing->seconds = cut_seconds(rest);
    }
    GString *output = reader->printing->output;
    if (output->len > 2 * CK_MIB)
        g_string_erase(output, 0, (gssize)(output->len - CK_MIB));
    g_string_append_printf(output, "%s\n", line);
    return true;
}

typedef struct {
    const CkTestRun *run;
    CkCtestReader reader;
} Watch;

static void watch_line(const char *line, void *data)
{
    Watch *watch = data;
    if (ck_ctest_read_line(&watch->reader, line))
        watch->run->show(watch->run->to_stderr ? STDERR_FILENO : STDOUT_FILENO, line);
}

/* The one place with the output of the tests that passed. */
static void keep_log(const CkCtestRun *request)
{
    g_autofree char *log =
        g_build_filename(request->scratch, "Testing/Temporary/LastTest.log", NULL);
    g_autofree char *kept = g_build_filename(request->run->tree->dir, TEST_LOG, NULL);
    ck_file_copy(log, kept, NULL);
}

bool ck_ctest_run(const CkCtestRun *request, CkProc *ctest, GPtrArray *results, GError **error)
{
    const CkTestRun *run = request->run;
    const unsigned parallel = run->parallel ? run->parallel : request->gpus->len;
    ck_proc_set_dir(ctest, request->scratch);
    ck_proc_add(ctest, "--output-on-failure", "--no-tests=error", NULL);
    if (parallel)
        ck_proc_addf(ctest, "-j%u", parallel);
    ck_proc_setenv(ctest, "CTEST_PROGRESS_OUTPUT", NULL);
    ck_proc_setenv(ctest, "CLICOLOR_FORCE", NULL);
    /* ctest passes no signal on to its tests. */
    ctest->own_group = true;
    ctest->fds[0] = CK_PROC_DEV_NULL;
    if (!write_test_file(request, error) ||
        (request->pins && !share_out_gpus(request, parallel, ctest, error)))
        return false;

    Watch watch = {run, {.tests = run->tests, .results = results}};
    g_autoptr(GError) cause = NULL;
    const bool passed = ck_proc_run_lines(ctest, watch_line, &watch, &cause);
    keep_log(request);
    if (passed)
        return true;
    if (ctest->status == CTEST_FAILED_STATUS && watch.reader.finished && !ck_signals_caught())
        return ck_pass_status(ctest->status, error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}
