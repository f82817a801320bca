#include "names/in_text.h"

#include "base/text.h"
#include "names/family.h"
#include "names/kernel_name.h"

typedef struct {
    const char *start;
    const char *end;
} Span;

static bool is_name_character(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == ':';
}

/* What follows the '>' that closes the '<' at `at`; NULL when the quotation ends first. */
static const char *skip_arguments(const char *at)
{
    unsigned angles = 0;
    unsigned parentheses = 0;
    for (; *at && *at != '"' && !g_str_has_prefix(at, "’"); at++) {
        if (*at == '(')
            parentheses++;
        else if (*at == ')' && parentheses > 0)
            parentheses--;
        else if (*at == '<' && parentheses == 0 && at[-1] != ' ')
            angles++;
        else if (*at == '>' && parentheses == 0 && at[-1] != '-' && --angles == 0)
            return at + 1;
    }
    return NULL;
}

static GArray *find_long_names(const char *text)
{
    /* Each search for a '>' that is missing reads all of the rest. */
    unsigned tries_left = 16;
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(Span));
    for (const char *at = text; *at && tries_left > 0;) {
        Span span = {.start = at};
        while (is_name_character(*at))
            at++;
        if (at == span.start || *at != '<') {
            at += at == span.start;
            continue;
        }
        span.end = skip_arguments(at);
        tries_left -= !span.end;
        if (span.end && span.end - span.start > CK_NAME_COMFORTABLE_LENGTH)
            g_array_append_val(spans, span);
        at = span.end ? span.end : at + 1;
    }
    return spans;
}

char *ck_names_shorten_in_text(const char *text)
{
    g_autoptr(GArray) spans = find_long_names(text);
    g_autoptr(GPtrArray) names = ck_strings_new();
    for (guint i = 0; i < spans->len; i++) {
        const Span span = g_array_index(spans, Span, i);
        g_ptr_array_add(names, g_strndup(span.start, (size_t)(span.end - span.start)));
    }
    g_autoptr(GPtrArray) shortened = ck_names_shorten(names);
    GString *result = g_string_new(NULL);
    for (guint i = 0; i < spans->len; i++) {
        const Span span = g_array_index(spans, Span, i);
        g_string_append_len(result, text, span.start - text);
        g_string_append(result, shortened->pdata[i]);
        text = span.end;
    }
    return g_string_free(g_string_append(result, text), FALSE);
}
