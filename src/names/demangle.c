#include "names/demangle.h"

#include <glib.h>
#include <setjmp.h>
#include <stdbool.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

typedef struct {
    GString *text;
    jmp_buf too_long;
} Output;

/* Substitutions let a short symbol expand without end. The callback interface allocates nothing,
 * so it is safe to leave by a jump. */
static void append(const char *piece, size_t length, void *data)
{
    Output *output = data;
    if (output->text->len + length > CK_DEMANGLE_MAX_TEXT)
        longjmp(output->too_long, 1);
    g_string_append_len(output->text, piece, (gssize)length);
}

static bool demangle_into(const char *symbol, int options, GString *text)
{
    Output output = {.text = g_string_truncate(text, 0)};
    if (setjmp(output.too_long))
        return false;
    return cplus_demangle_v3_callback(symbol, options, append, &output);
}

/* libiberty lacks _BitInt(N), which is how 8-bit floats are often stored, but it prints a vendor's
 * type by name, and numbers substitutions for both alike. NULL when there is none. */
static char *spell_out_bit_ints(const char *symbol)
{
    GString *spelled = g_string_new(NULL);
    bool found = false;
    for (const char *at = symbol; *at; at++) {
        const bool starts = at[0] == 'D' && (at[1] == 'B' || at[1] == 'U');
        const int digits = starts ? (int)strspn(at + 2, "0123456789") : 0;
        if (digits == 0 || at[2 + digits] != '_') {
            g_string_append_c(spelled, *at);
            continue;
        }
        g_autofree char *type =
            g_strdup_printf("%s_BitInt(%.*s)", at[1] == 'U' ? "unsigned " : "", digits, at + 2);
        g_string_append_printf(spelled, "u%zu%s", strlen(type), type);
        at += 2 + digits;
        found = true;
    }
    return g_string_free(spelled, !found);
}

char *ck_name_demangle(const char *symbol, CkDemangleForm form)
{
    if (!g_str_has_prefix(symbol, "_Z") || strlen(symbol) > CK_DEMANGLE_MAX_SYMBOL)
        return NULL;
    /* Its own limit refuses every symbol over 1 KB. */
    const int options =
        DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | (form == CK_DEMANGLE_SIGNATURE ? DMGL_PARAMS : 0);
    GString *text = g_string_new(NULL);
    bool readable = demangle_into(symbol, options, text);
    if (!readable) {
        g_autofree char *spelled = spell_out_bit_ints(symbol);
        readable = spelled && demangle_into(spelled, options, text);
    }
    return g_string_free(text, !readable);
}

/* "__nv_static_LENGTH_MODULE_NAME" */
const char *ck_name_without_module(const char *symbol)
{
    static const char prefix[] = "__nv_static_";
    if (!g_str_has_prefix(symbol, prefix))
        return symbol;
    char *module = NULL;
    const guint64 length = g_ascii_strtoull(symbol + strlen(prefix), &module, 10);
    return length < CK_DEMANGLE_MAX_SYMBOL && length + 2 < strlen(module) ? module + length + 2
                                                                          : symbol;
}
