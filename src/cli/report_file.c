#include "cli/report_file.h"

#include "base/file.h"
#include "base/message.h"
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

static bool take_start(const char *bytes, size_t length, void *start, GError **error G_GNUC_UNUSED)
{
    *(char **)start = g_strndup(bytes, MIN(length, RECOGNISED_WITHIN_BYTES));
    return false;
}

bool ck_report_check_replaceable(const char *path, CkReportRecogniser is_report, GError **error)
{
    if (!ck_is_file(path))
        return true;
    g_autofree char *start = NULL;
    const bool empty = ck_input_each_chunk(path, take_start, &start, NULL);
    if (empty || (start && is_report(start)))
        return true;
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

bool ck_report_save(const CkReport *report, CkReportWriter writer, const char *path, GError **error)
{
    g_autoptr(CkAtomicFile) file = ck_atomic_file_open(path, error);
    if (!file)
        return false;
    writer(report, file->stream);
    if (!ck_atomic_file_commit(file, error))
        return false;
    ck_note("Wrote %s", path);
    return true;
}
