#include "cli/report_file.h"

#include "base/file.h"
#include "base/path.h"
#include "cli/html.h"
#include "format/input.h"

enum {
    RECOGNISED_WITHIN_BYTES = 1024
};

bool ck_report_is_html(const char *start)
{
    return strstr(start, CK_HTML_SIGNATURE) != NULL;
}

bool ck_report_check_replaceable(const char *path, CkReportRecogniser is_report, GError **error)
{
    if (!ck_is_file(path))
        return true;
    g_autoptr(CkInput) input = ck_input_open(path, NULL);
    const char *bytes = NULL;
    size_t length = 0;
    if (input && ck_input_next(input, &bytes, &length, NULL)) {
        g_autofree char *start = g_strndup(bytes, MIN(length, RECOGNISED_WITHIN_BYTES));
        if (length == 0 || is_report(start))
            return true;
    }
    return ck_fail(
        error, CK_ERROR_FAILED,
        "%s exists and is not an earlier report\nChoose another name, or remove it first.", path);
}

bool ck_report_check_path(const char *path, CkReportRecogniser is_report, GError **error)
{
    if (!path)
        return true;
    if (!ck_report_check_replaceable(path, is_report, error))
        return false;
    g_autoptr(CkAtomicFile) trial = ck_atomic_file_open(path, error);
    return trial != NULL;
}
