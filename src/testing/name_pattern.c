#include "testing/name_pattern.h"

#include <fnmatch.h>
#include <glib.h>

bool ck_name_is_pattern(const char *text)
{
    return strpbrk(text, "*?[") != NULL;
}

bool ck_name_matches(const char *name, const char *pattern)
{
    return g_str_equal(name, pattern) || fnmatch(pattern, name, 0) == 0;
}

bool ck_name_resembles(const char *name, const char *pattern)
{
    return strstr(name, pattern) || ck_name_matches(name, pattern);
}

static bool matches_any(const char *name, const char *patterns)
{
    g_auto(GStrv) list = g_strsplit(patterns, ":", -1);
    for (size_t i = 0; list[i]; i++)
        if (g_pattern_match_simple(list[i], name))
            return true;
    return false;
}

bool ck_name_passes_gtest_filter(const char *name, const char *filter)
{
    const char *dash = strchr(filter, '-');
    g_autofree char *wanted = g_strndup(filter, strcspn(filter, "-"));
    return (!*wanted || matches_any(name, wanted)) && !(dash && matches_any(name, dash + 1));
}
