#include "source/includes.h"

static size_t length_of_name(const char *p)
{
    size_t length = 0;
    while (g_ascii_isalnum(p[length]) || p[length] == '_')
        length++;
    return length;
}

static const char *skip_blanks(const char *p)
{
    while (*p == ' ' || *p == '\t' || (*p == '\\' && (p[1] == '\n' || p[1] == '\r')))
        p += *p != '\\' ? 1 : p[1] == '\r' && p[2] == '\n' ? 3 : 2;
    return p;
}

static bool starts_line(const char *text, const char *p)
{
    while (p > text && (p[-1] == ' ' || p[-1] == '\t'))
        p--;
    return p == text || p[-1] == '\n' || p[-1] == '\r' || p[-1] == '\xBF';
}

/* Tells a macro from prose in a comment, such as "# include the rest". */
static bool is_computed(const char *p)
{
    const size_t length = length_of_name(p);
    return length ? strchr("\r\n(/", *skip_blanks(p + length)) != NULL : g_str_has_prefix(p, "/*");
}

/* `p` follows a '#'. Returns what follows the directive's name, or NULL for another directive. */
static const char *after_directive(const char *p, bool *searches_on)
{
    static const char *const directives[] = {"include_next", "include", "import", "embed"};
    p = skip_blanks(p);
    const size_t length = length_of_name(p);
    for (size_t i = 0; i < G_N_ELEMENTS(directives); i++) {
        *searches_on = i == 0;
        if (length == strlen(directives[i]) && strncmp(p, directives[i], length) == 0)
            return skip_blanks(p + length);
    }
    return NULL;
}

bool ck_includes_scan(const char *text, size_t length, GPtrArray *names)
{
    bool complete = true;
    const char *end = text + length;
    for (const char *hash = text; (hash = memchr(hash, '#', (size_t)(end - hash))); hash++) {
        bool searches_on = false;
        const char *p = after_directive(hash + 1, &searches_on);
        if (!p)
            continue;
        if (*p != '"' && *p != '<') {
            complete &= !(starts_line(text, hash) && is_computed(p));
            continue;
        }
        const size_t name_length = strcspn(p + 1, *p == '"' ? "\"\r\n" : ">\r\n");
        char *name = g_strndup(p, name_length + 1);
        if (searches_on)
            *name = '<';
        g_ptr_array_add(names, name);
        hash = p + name_length;
    }
    return complete;
}
