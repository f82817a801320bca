/* For text that may well be right as it is. base/text.h has ck_error_suggest, for wrong names. */
#pragma once

#include <glib.h>

/* The one of `names` (strings) that differs from `text` by no more than a slip, or NULL. */
const char *ck_find_mistyped(const char *text, const GPtrArray *names);
