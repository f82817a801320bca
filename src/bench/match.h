/* Regular expressions on a program's output. */
#pragma once

#include <glib.h>

/* A number as C and C++ print it. */
#define CK_NUMBER_PATTERN "[-+]?(?:(?:\\d++\\.?\\d*+|\\.\\d++)(?:[eE][-+]?\\d++)?|inf|nan)"

/* The first match and then each group, "" where it took no part; NULL without a match. `*compiled`
 * starts as NULL, and keeps the expression for later calls. */
GStrv ck_match(GRegex **compiled, const char *regex, const char *text);
