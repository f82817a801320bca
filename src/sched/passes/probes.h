/* The files that a compile reaches by #embed, .incbin, __has_embed or __has_include. clang lists
 * none of a device pass's anywhere. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Adds to `names` (strings) each name that `text` uses so, under whatever condition. False when a
 * macro names what is embedded. */
bool ck_probes_scan(const char *text, GPtrArray *names);

/* By #embed or __has_embed. */
bool ck_probes_file_embeds(const char *path);

/* Adds to `files` (strings: a source and its headers) the files that they name so, and that exist.
 * `arguments` are the compiler's. False when it may have left one out, as it does with those below
 * the working directory. */
bool ck_probes_add_files(GPtrArray *files, const GPtrArray *arguments);
