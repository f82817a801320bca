/* Regular expressions on a program's output. */
#pragma once

#include <glib.h>

/* A number as C and C++ print it. */
#define CK_NUMBER_PATTERN "[-+]?(?:(?:\\d++\\.?\\d*+|\\.\\d++)(?:[eE][-+]?\\d++)?|inf|nan)"

/* Compiles each expression once, for all the lines of an output. */
typedef struct CkMatcher CkMatcher;

CkMatcher *ck_matcher_new(void);
void ck_matcher_free(CkMatcher *matcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkMatcher, ck_matcher_free)

/* The first match and then each group, "" where it took no part; NULL without a match. `regex` is a
 * literal. */
GStrv ck_match(CkMatcher *matcher, const char *regex, const char *text);
