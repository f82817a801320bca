#include "cmd/testing/junit.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/path.h"
#include "cli/report_file.h"
#include "testing/results.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *report_path(const CkContext *context)
{
    const CkArgs *args = context->args;
    return !ck_args_has(args, "list") && !ck_dry_run() ? ck_args_value(args, "junit") : NULL;
}

static bool is_junit(const char *start)
{
    return g_str_has_prefix(start, "<testsuite") ||
           (g_str_has_prefix(start, "<?xml") && strstr(start, "<testsuite"));
}

/* Removed rather than rewritten: nothing can be written after SIGKILL, and --changed would take the
 * file for a change. */
bool ck_test_junit_discard(const CkContext *context, GError **error)
{
    const char *path = report_path(context);
    if (!path || !ck_is_file(path))
        return true;
    if (!ck_report_check_replaceable(path, is_junit, error))
        return false;
    return (g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? truncate(path, 0) : unlink(path)) == 0 ||
           ck_fail_errno(error, "cannot remove the earlier report %s", path);
}

static bool make_folder(const char *path, GError **error)
{
    g_autofree char *dir = g_path_get_dirname(path);
    return ck_dir_make(dir, error);
}

bool ck_test_junit_check(const CkContext *context, GError **error)
{
    const char *path = report_path(context);
    return !path || (make_folder(path, error) && ck_report_check_path(path, is_junit, error));
}

/* A status that is passed on has no message. */
static char *describe(const GError *failure, const GPtrArray *results)
{
    if (!failure || *failure->message)
        return failure ? g_strdup(failure->message) : NULL;
    const bool is_explained = ck_test_results_count(results, CK_TEST_FAILED) > 0 ||
                              ck_test_results_count(results, CK_TEST_TIMEOUT) > 0;
    return is_explained ? NULL : g_strdup_printf("status %d", ck_error_status(failure));
}

bool ck_test_junit_write(const CkContext *context, const GPtrArray *results, const GError *failure,
                         GError **error)
{
    const char *path = report_path(context);
    if (!path)
        return true;
    g_autofree char *suite = g_path_get_basename(context->root ? context->root : "tests");
    g_autofree char *problem = describe(failure, results);
    return make_folder(path, error) &&
           ck_test_results_write_junit(results, suite, problem, path, error);
}

void ck_test_junit_ensure(const CkContext *context, const GError *failure)
{
    const char *path = report_path(context);
    struct stat info;
    if (!path || (stat(path, &info) == 0 && (!S_ISREG(info.st_mode) || info.st_size > 0)))
        return;
    g_autoptr(GPtrArray) none = ck_test_results_new();
    ck_test_junit_write(context, none, failure, NULL);
}
