#include "testing/file_names.h"

#define BETWEEN_WORDS "/\\\"'`()<>=:;,|& \t\r\n"
#define PLACEHOLDERS "%{*$"
enum {
    SHORTEST_STEM = 3
};

CkFileNames *ck_file_names_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void ck_file_names_add(CkFileNames *names, const char *path, bool by_suffix, const char *reason)
{
    char *name = g_path_get_basename(path);
    if (by_suffix && strchr(name, '.'))
        g_hash_table_insert(names, g_strdup(strrchr(name, '.')), (gpointer)reason);
    g_hash_table_insert(names, name, (gpointer)reason);
}

/* A program's key starts with a slash. */
void ck_file_names_add_program(CkFileNames *names, const char *path, const char *reason,
                               const char *prefix_reason)
{
    const char *name = strrchr(path, '/');
    g_hash_table_insert(names, g_strdup(name), (gpointer)reason);
    for (size_t i = 2; prefix_reason && name[i - 1] && name[i]; i++)
        if (strchr("_-", name[i - 1]) || (g_ascii_isdigit(name[i]) && i > SHORTEST_STEM))
            g_hash_table_insert(names, g_strndup(name, i), (gpointer)prefix_reason);
}

static void look_up(CkFileNames *names, const char *key, GPtrArray *reasons)
{
    gpointer reason = g_hash_table_lookup(names, key);
    if (reason)
        g_ptr_array_add(reasons, reason);
}

/* As in "transpose failed", and not in "transpose input.csv". */
static bool is_prose(const char *rest)
{
    const size_t letters = *rest == ' ' ? strspn(rest + 1, G_CSET_a_2_z G_CSET_A_2_Z) : 0;
    return letters > 0 && !strspn(rest + 1 + letters, "./_=");
}

void ck_file_names_find(CkFileNames *names, const char *text, CkProgramWords programs,
                        GPtrArray *reasons)
{
    g_autoptr(GString) key = g_string_new("/");
    for (const char *at = text; *(at += strspn(at, BETWEEN_WORDS)); at += key->len - 1) {
        g_string_append_len(g_string_truncate(key, 1), at, (gssize)strcspn(at, BETWEEN_WORDS));
        char *word = key->str + 1;
        char *placeholder = strpbrk(word, PLACEHOLDERS);
        const char *tail = strchr("_-", *word) ? word : placeholder;
        look_up(names, word, reasons);
        if (tail && strchr(tail, '.'))
            look_up(names, strrchr(tail, '.'), reasons);

        const char *rest = at + key->len - 1;
        const bool is_command = at == text && !is_prose(rest);
        if (placeholder)
            *placeholder = '\0';
        if (programs == CK_ANY_WORD || (programs == CK_COMMAND_WORD && is_command) ||
            (at > text && at[-1] == '/' && *rest != '/'))
            look_up(names, key->str, reasons);
    }
}
