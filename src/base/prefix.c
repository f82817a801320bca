#include "base/prefix.h"

#include "base/dry_run.h"
#include "base/path.h"
#include "base/text.h"

GPtrArray *ck_prefix_parse(const char *text, const char *dir, const char *origin, GError **error)
{
    g_autoptr(GPtrArray) arguments = ck_strings_new();
    if (!text[strspn(text, " \t\r\n")])
        return g_steal_pointer(&arguments);
    g_auto(GStrv) parsed = NULL;
    if (!g_shell_parse_argv(text, NULL, &parsed, NULL)) {
        ck_error_set(error, CK_ERROR_FORMAT, "%s is no command, or leaves a quote open: %s", origin,
                     text);
        return NULL;
    }
    const bool is_path = strchr(parsed[0], '/') != NULL;
    char *program = is_path ? g_canonicalize_filename(parsed[0], dir) : g_strdup(parsed[0]);
    g_ptr_array_add(arguments, program);
    for (size_t i = 1; parsed[i]; i++)
        g_ptr_array_add(arguments, g_strdup(parsed[i]));
    if (ck_dry_run() || ck_is_installed(program))
        return g_steal_pointer(&arguments);
    ck_error_set(error, CK_ERROR_NOT_FOUND, "%s starts with %s, which is %s", origin, program,
                 is_path ? "no program" : "not installed, or not on PATH");
    if (strchr(parsed[0], '='))
        ck_error_hint(error, "To set a variable, put env in front.");
    return NULL;
}

void ck_proc_put_in_front(CkProc *proc, const GPtrArray *arguments)
{
    for (guint i = 0; arguments && i < arguments->len; i++)
        g_ptr_array_insert(proc->argv, (gint)i, g_strdup(arguments->pdata[i]));
}
