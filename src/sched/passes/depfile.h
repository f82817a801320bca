/* clang's depfile names only what the host pass read. This adds the headers of the other passes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* For the depfile, and for the list of headers. */
#define CK_DEPFILE_MAX_BYTES ((size_t)256 * 1024 * 1024)

/* The paths that its first rule depends on. Of strings. */
GPtrArray *ck_depfile_inputs(const char *depfile);

/* `headers` has a name on each line, as clang writes for CC_PRINT_HEADERS. Returns `depfile` with
 * those that are files added to its first rule, and what ck_probes_add_files finds with the
 * compiler's `arguments`. NULL if it has no rule.
 *
 * Unless that may have missed some, the rule then ends with its first input again, spelled so that
 * ninja keeps both. That tells a reader of .ninja_deps that the record covers every pass, and a
 * compiler cache stores it too. */
char *ck_depfile_add_headers(const char *depfile, const char *headers, const GPtrArray *arguments);
