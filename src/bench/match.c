#include "bench/match.h"

GStrv ck_match(GRegex **compiled, const char *regex, const char *text)
{
    if (!*compiled)
        *compiled = g_regex_new(regex, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(*compiled, text, 0, &match))
        return NULL;
    const int count = g_regex_get_capture_count(*compiled) + 1;
    GStrv groups = g_new0(char *, (gsize)count + 1);
    for (int i = 0; i < count; i++) {
        char *group = g_match_info_fetch(match, i);
        groups[i] = group ? group : g_strdup("");
    }
    return groups;
}
