/* Names of targets and tests, against what the user typed. */
#pragma once

#include <stdbool.h>

/* Whether `text` has a shell wildcard. */
bool ck_name_is_pattern(const char *text);
/* The same name, or a wildcard pattern that matches the whole of it. */
bool ck_name_matches(const char *name, const char *pattern);
/* For lists: a pattern without wildcards may also match a part. */
bool ck_name_resembles(const char *name, const char *pattern);

/* Whether gtest would run "Suite.Case" under a --gtest_filter such as "A.*:B.*-*Slow*". */
bool ck_name_passes_gtest_filter(const char *name, const char *filter);
