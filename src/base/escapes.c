#include "base/escapes.h"

#include <string.h>

/* `text` follows an ESC. No sequence swallows a line break. */
static const char *skip_sequence(const char *text)
{
    if (*text == '[') {
        for (text++; *text >= ' ' && *text < '@';)
            text++;
        return text + (*text >= '@' && *text <= '~');
    }
    if (*text == ']') {
        text += strcspn(text, "\a\033\n");
        return text + (*text == '\a');
    }
    return text + (*text == '\\');
}

char *ck_strip_escapes(char *text)
{
    char *out = text;
    for (const char *in = text; *in;) {
        if (*in == '\033')
            in = skip_sequence(in + 1);
        else
            *out++ = *in++;
    }
    *out = '\0';
    return text;
}
