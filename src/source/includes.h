/* The #include lines of a source file, without a preprocessor: conditions are disregarded, so it
 * finds all that the compiler would, and perhaps more. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CK_INCLUDES_MAX_FILE_BYTES ((size_t)256 * 1024 * 1024)

/* Adds each name to `names` (strings), led by '"' when the includer's own folder comes first and
 * else by '<'. False when some name comes from a macro, and so could be any. A NUL follows `text`.
 */
bool ck_includes_scan(const char *text, size_t length, GPtrArray *names);
