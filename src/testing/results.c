#include "testing/results.h"

#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "base/text.h"
#include "format/json.h"
#include "tree/tree.h"

#define RESULTS_FILE CK_TREE_STATE_DIR "/tests.json"
enum {
    FORMAT = 1
};

const char *ck_test_status_name(CkTestStatus status)
{
    static const char *const names[] = {"passed", "failed", "skipped", "timeout"};
    return names[status];
}

bool ck_test_status_is_failure(CkTestStatus status)
{
    return status == CK_TEST_FAILED || status == CK_TEST_TIMEOUT;
}

static void result_free(CkTestResult *result)
{
    g_free(result->name);
    g_free(result->detail);
    g_string_free(result->output, TRUE);
    g_free(result);
}

GPtrArray *ck_test_results_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)result_free);
}

CkTestResult *ck_test_results_add(GPtrArray *results, const char *name, CkTestStatus status,
                                  double seconds)
{
    CkTestResult *result = g_new(CkTestResult, 1);
    *result = (CkTestResult){g_strdup(name), status, seconds, .output = g_string_new(NULL)};
    g_ptr_array_add(results, result);
    return result;
}

unsigned ck_test_results_count(const GPtrArray *results, CkTestStatus status)
{
    unsigned count = 0;
    for (guint i = 0; i < results->len; i++)
        count += ((const CkTestResult *)results->pdata[i])->status == status;
    return count;
}

static CkTestStatus status_named(const char *name)
{
    for (CkTestStatus status = CK_TEST_PASSED; status <= CK_TEST_TIMEOUT; status++)
        if (g_strcmp0(name, ck_test_status_name(status)) == 0)
            return status;
    return CK_TEST_FAILED;
}

GPtrArray *ck_test_results_load(const char *build_dir, GError **error)
{
    g_autofree char *path = g_build_filename(build_dir, RESULTS_FILE, NULL);
    if (!ck_is_file(path))
        return ck_test_results_new();
    g_autoptr(CkJson) json = ck_json_load_stored(path, FORMAT, error);
    if (!json) {
        ck_error_hint(error, "Removing that file loses only what 'ck test --failed' would run.");
        return NULL;
    }
    GPtrArray *results = ck_test_results_new();
    const CkJson *tests = ck_json_get(json, "tests");
    for (size_t i = 0; i < ck_json_length(tests); i++) {
        const CkJson *test = ck_json_at(tests, i);
        if (ck_json_string(test, "name"))
            ck_test_results_add(results, ck_json_string(test, "name"),
                                status_named(ck_json_string(test, "status")),
                                ck_json_double(test, "seconds", 0));
    }
    return results;
}

static bool is_any(const CkTestResult *result G_GNUC_UNUSED)
{
    return true;
}

static bool is_failure(const CkTestResult *result)
{
    return ck_test_status_is_failure(result->status);
}

/* A typo in the user's filter says nothing about the test. */
static bool ran_cases(const CkTestResult *result)
{
    return !result->ran_no_case;
}

static bool is_failure_of_cases(const CkTestResult *result)
{
    return is_failure(result) && ran_cases(result);
}

static void add_unseen(const GPtrArray *results, bool (*counts)(const CkTestResult *),
                       GHashTable *seen, CkJson *tests)
{
    for (guint i = 0; i < results->len; i++) {
        const CkTestResult *result = results->pdata[i];
        if (!counts(result) || !g_hash_table_add(seen, result->name))
            continue;
        CkJson *test = ck_json_add_object(tests, NULL);
        ck_json_add_string(test, "name", result->name);
        ck_json_add_string(test, "status", ck_test_status_name(result->status));
        ck_json_add_double(test, "seconds", result->seconds);
    }
}

bool ck_test_results_remember(const GPtrArray *results, bool partial, const char *build_dir,
                              GError **error)
{
    g_autofree char *dir = g_build_filename(build_dir, CK_TREE_STATE_DIR, NULL);
    g_autofree char *path = g_build_filename(build_dir, RESULTS_FILE, NULL);
    g_autofree char *lock_path = g_strconcat(path, ".lock", NULL);
    g_auto(CkFd) lock = -1;
    g_autoptr(GPtrArray) earlier =
        ck_dir_make(dir, error) && ck_lock_take(lock_path, NULL, &lock, error)
            ? ck_test_results_load(build_dir, error)
            : NULL;
    if (!earlier)
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(CkJson) json = ck_json_new_stored(FORMAT);
    CkJson *tests = ck_json_add_array(json, "tests");
    /* Failures go first, since tests may share a name. */
    add_unseen(results, partial ? is_failure_of_cases : is_failure, seen, tests);
    add_unseen(partial ? earlier : results, is_any, seen, tests);
    add_unseen(partial ? results : earlier, ran_cases, seen, tests);
    return ck_json_save(json, path, error);
}

/* XML 1.0 has no way to write most control characters, or U+FFFE and U+FFFF. */
static void write_text(FILE *stream, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (size_t i = 0; lines[i]; i++) {
        g_autofree char *printable = ck_printable(lines[i]);
        for (char *p = printable; (p = strstr(p, "\xEF\xBF")); p += 3)
            if (p[2] == '\xBE' || p[2] == '\xBF')
                p[2] = '\xBD';
        g_autofree char *escaped = g_markup_escape_text(printable, -1);
        fprintf(stream, "%s%s", i ? "\n" : "", escaped);
    }
}

static void write_attribute(FILE *stream, const char *name, const char *value)
{
    fprintf(stream, " %s=\"", name);
    write_text(stream, value);
    fputc('"', stream);
}

static void write_case(FILE *stream, const char *suite, const CkTestResult *result)
{
    const char *message = result->detail ? result->detail : ck_test_status_name(result->status);
    fputs("  <testcase", stream);
    write_attribute(stream, "name", result->name);
    write_attribute(stream, "classname", suite);
    fprintf(stream, " time=\"%.3f\">", result->seconds);
    if (result->status != CK_TEST_PASSED) {
        const char *element = result->status == CK_TEST_SKIPPED ? "skipped" : "failure";
        fprintf(stream, "<%s", element);
        write_attribute(stream, "message", message);
        fputc('>', stream);
        write_text(stream, result->output->str);
        fprintf(stream, "</%s>", element);
    }
    fputs("</testcase>\n", stream);
}

static void write_problem(FILE *stream, const char *suite, const char *problem)
{
    g_autofree char *headline = g_strndup(problem, strcspn(problem, "\n"));
    fputs("  <testcase name=\"ck test\"", stream);
    write_attribute(stream, "classname", suite);
    fputs(" time=\"0.000\"><error", stream);
    write_attribute(stream, "message", headline);
    fputc('>', stream);
    write_text(stream, problem);
    fputs("</error></testcase>\n", stream);
}

bool ck_test_results_write_junit(const GPtrArray *results, const char *suite, const char *problem,
                                 const char *path, GError **error)
{
    g_autoptr(CkAtomicFile) file = ck_atomic_file_open(path, error);
    if (!file)
        return false;
    const unsigned errors = problem != NULL;
    double seconds = 0;
    for (guint i = 0; i < results->len; i++)
        seconds += ((const CkTestResult *)results->pdata[i])->seconds;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite", file->stream);
    write_attribute(file->stream, "name", suite);
    fprintf(file->stream,
            " tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\" time=\"%.3f\">\n",
            results->len + errors,
            ck_test_results_count(results, CK_TEST_FAILED) +
                ck_test_results_count(results, CK_TEST_TIMEOUT),
            errors, ck_test_results_count(results, CK_TEST_SKIPPED), seconds);
    for (guint i = 0; i < results->len; i++)
        write_case(file->stream, suite, results->pdata[i]);
    if (problem)
        write_problem(file->stream, suite, problem);
    fputs("</testsuite>\n", file->stream);
    return ck_atomic_file_commit(file, error);
}
