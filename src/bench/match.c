#include "bench/match.h"

struct CkMatcher {
    GHashTable *compiled; /* a literal's address -> GRegex */
};

CkMatcher *ck_matcher_new(void)
{
    CkMatcher *matcher = g_new(CkMatcher, 1);
    matcher->compiled = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_regex_unref);
    return matcher;
}

void ck_matcher_free(CkMatcher *matcher)
{
    g_hash_table_unref(matcher->compiled);
    g_free(matcher);
}

GStrv ck_match(CkMatcher *matcher, const char *regex, const char *text)
{
    GRegex *compiled = g_hash_table_lookup(matcher->compiled, regex);
    if (!compiled) {
        compiled = g_regex_new(regex, G_REGEX_RAW, 0, NULL);
        g_hash_table_insert(matcher->compiled, (char *)regex, compiled);
    }
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(compiled, text, 0, &match))
        return NULL;
    const int count = g_regex_get_capture_count(compiled) + 1;
    GStrv groups = g_new0(char *, (gsize)count + 1);
    for (int i = 0; i < count; i++) {
        char *group = g_match_info_fetch(match, i);
        groups[i] = group ? group : g_strdup("");
    }
    return groups;
}
