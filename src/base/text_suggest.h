/* The names that a mistyped one may have meant. base/text.h has ck_error_suggest itself. */
#pragma once

#include <glib.h>

/* For text that may well be right as it is: the one of `names` (strings) that differs from it by no
 * more than a slip, or NULL. */
const char *ck_find_mistyped(const char *text, const GPtrArray *names);

/* ck_error_suggest, for `names` that end with NULL. */
void ck_error_suggest_among(GError **error, const char *wrong, const char *const *names);
