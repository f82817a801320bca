/* The files that a compile reaches by #embed, __has_embed or __has_include. clang puts the host
 * pass's in the depfile, and lists no other pass's anywhere. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Adds to `names` (strings) each name that `text` uses so, under whatever condition, led by its "
 * or <. False when a macro names what is embedded. */
bool ck_probes_scan(const char *text, GPtrArray *names);

/* The same for `files` (strings: a source and its headers), to which it adds the files that exist.
 * `arguments` are the compiler's. */
bool ck_probes_add_files(GPtrArray *files, const GPtrArray *arguments);
