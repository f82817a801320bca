/* Sources and headers that CMake code may read or copy with file(), which build.ninja does not
 * record: a version that is taken from a header, or a kernel that is embedded as a string. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The text of each CMake file below `root` that has such a call. Of strings. */
GPtrArray *ck_cmake_readers_find(const char *root);

/* Whether one of those names the file at `path`, or copies a folder of that path. */
bool ck_cmake_readers_name(const GPtrArray *readers, const char *path);

/* Whether such a call itself names it. For a compiled source, which other calls name in any case.
 */
bool ck_cmake_readers_read(const GPtrArray *readers, const char *path);
