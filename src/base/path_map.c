#include "base/path_map.h"

#include "base/text.h"

struct CkPathMap {
    GPtrArray *from; /* the longest first */
    GPtrArray *to;
};

CkPathMap *ck_path_map_new(void)
{
    CkPathMap *map = g_new(CkPathMap, 1);
    *map = (CkPathMap){ck_strings_new(), ck_strings_new()};
    return map;
}

void ck_path_map_free(CkPathMap *map)
{
    g_ptr_array_unref(map->from);
    g_ptr_array_unref(map->to);
    g_free(map);
}

void ck_path_map_add(CkPathMap *map, const char *from, const char *to)
{
    if (!from || ck_strings_contain(map->from, from))
        return;
    gint place = 0;
    while ((guint)place < map->from->len && strlen(map->from->pdata[place]) > strlen(from))
        place++;
    g_ptr_array_insert(map->from, place, g_strdup(from));
    g_ptr_array_insert(map->to, place, g_strdup(to));
}

static bool is_in_name(char c)
{
    return g_ascii_isalnum(c) || (guchar)c >= 0x80 || (c && strchr("_-+.~", c));
}

/* A path starts a word, or follows an option such as -I. */
static bool starts_path(const char *text, const char *slash)
{
    const char *word = slash;
    while (word > text && is_in_name(word[-1]))
        word--;
    return word == slash || (*word == '-' && (word == text || word[-1] != '/'));
}

static bool find_match(const CkPathMap *map, const char *slash, guint *match)
{
    for (*match = 0; *match < map->from->len; ++*match) {
        const char *from = map->from->pdata[*match];
        const size_t length = strlen(from);
        if (strncmp(slash, from, length) == 0 && !is_in_name(slash[length]))
            return true;
    }
    return false;
}

char *ck_path_map_apply(const CkPathMap *map, const char *text)
{
    GString *mapped = g_string_new(NULL);
    const char *copied = text;
    for (const char *slash = text; (slash = strchr(slash, '/'));) {
        guint match = 0;
        if (!starts_path(text, slash) || !find_match(map, slash, &match)) {
            slash++;
            continue;
        }
        g_string_append(g_string_append_len(mapped, copied, slash - copied), map->to->pdata[match]);
        slash = copied = slash + strlen(map->from->pdata[match]);
    }
    return g_string_free(g_string_append(mapped, copied), FALSE);
}
