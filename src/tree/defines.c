#include "tree/defines.h"

#include <string.h>

char *ck_define_name(const char *define)
{
    return g_strndup(define, strcspn(define, ":="));
}

const char *ck_define_value(const char *define)
{
    const char *equals = strchr(define, '=');
    return equals ? equals + 1 : "";
}

static bool has_name(const char *define, const char *name)
{
    return g_str_has_prefix(define, name) && strcspn(define, ":=") == strlen(name);
}

const char *ck_defines_lookup(const GPtrArray *defines, const char *name)
{
    for (guint i = defines ? defines->len : 0; i-- > 0;)
        if (has_name(defines->pdata[i], name))
            return ck_define_value(defines->pdata[i]);
    return NULL;
}

void ck_defines_remove(GPtrArray *defines, const char *name)
{
    for (guint i = defines->len; i-- > 0;)
        if (has_name(defines->pdata[i], name))
            g_ptr_array_remove_index(defines, i);
}

void ck_defines_add(GPtrArray *defines, const char *define)
{
    g_autofree char *name = ck_define_name(define);
    ck_defines_remove(defines, name);
    g_ptr_array_add(defines, g_strdup(define));
}

void ck_defines_set(GPtrArray *defines, const char *name, const char *value)
{
    g_autofree char *define = g_strconcat(name, "=", value, NULL);
    ck_defines_add(defines, define);
}

void ck_defines_add_all(GPtrArray *defines, const GPtrArray *more)
{
    for (guint i = 0; more && i < more->len; i++)
        ck_defines_add(defines, more->pdata[i]);
}

bool ck_cmake_is_true(const char *value)
{
    static const char *const falses[] = {"", "0", "OFF", "NO", "FALSE", "N", "IGNORE", NULL};
    g_autofree char *upper = g_ascii_strup(value ? value : "", -1);
    return !g_strv_contains(falses, upper) && !g_str_has_suffix(upper, "NOTFOUND");
}
