#include "cli/failure_view.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(CkFailure) failure = ck_failure_new(
        "/nonexistent/build", "/nonexistent", "FAILED: CMakeFiles/a.dir/a.o", "c++ -c ../a.cpp");
    for (char *rest = text; rest;)
        ck_diagnostics_read(failure->diagnostics, strsep(&rest, "\n"));
    if (!ck_failure_first_error(failure))
        return 0;
    g_autofree char *digest = ck_failure_digest(failure, 40 + size % 80, false);
    g_assert_true(g_utf8_validate(digest, -1, NULL));
    g_assert_null(strchr(digest, '\033'));
    return 0;
}
