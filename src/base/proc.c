/* Describing a command, and quoting it for a shell. */
#include "base/proc.h"

#include "base/text.h"

static void add_arguments(CkProc *proc, va_list arguments)
{
    for (const char *argument; (argument = va_arg(arguments, const char *));)
        g_ptr_array_add(proc->argv, g_strdup(argument));
}

CkProc *ck_proc_new(const char *program, ...)
{
    CkProc *proc = g_new(CkProc, 1);
    *proc = (CkProc){
        .argv = ck_strings_new(),
        .env = ck_strings_new(),
        .fds = {CK_PROC_INHERIT, CK_PROC_INHERIT, CK_PROC_INHERIT},
    };
    g_ptr_array_add(proc->argv, g_strdup(program));
    va_list arguments;
    va_start(arguments, program);
    add_arguments(proc, arguments);
    va_end(arguments);
    return proc;
}

CkProc *ck_proc_from_argv(const char *const *argv)
{
    CkProc *proc = ck_proc_new(argv[0], NULL);
    for (size_t i = 1; argv[i]; i++)
        ck_proc_add(proc, argv[i], NULL);
    return proc;
}

void ck_proc_add(CkProc *proc, ...)
{
    va_list arguments;
    va_start(arguments, proc);
    add_arguments(proc, arguments);
    va_end(arguments);
}

void ck_proc_addf(CkProc *proc, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_ptr_array_add(proc->argv, g_strdup_vprintf(format, args));
    va_end(args);
}

void ck_proc_add_all(CkProc *proc, const GPtrArray *arguments)
{
    for (guint i = 0; arguments && i < arguments->len; i++)
        g_ptr_array_add(proc->argv, g_strdup(arguments->pdata[i]));
}

void ck_proc_setenv(CkProc *proc, const char *name, const char *value)
{
    g_ptr_array_add(proc->env, value ? g_strconcat(name, "=", value, NULL) : g_strdup(name));
}

void ck_proc_set_dir(CkProc *proc, const char *dir)
{
    g_free(proc->dir);
    proc->dir = g_strdup(dir);
}

GStrv ck_proc_environment(const CkProc *proc)
{
    GStrv env = g_get_environ();
    for (guint i = 0; i < proc->env->len; i++) {
        g_auto(GStrv) change = g_strsplit(proc->env->pdata[i], "=", 2);
        env = change[1] ? g_environ_setenv(env, change[0], change[1], TRUE)
                        : g_environ_unsetenv(env, change[0]);
    }
    return env;
}

char *ck_shell_quote(const char *argument)
{
    const size_t plain = strspn(argument, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=/.,:@%");
    return plain > 0 && !argument[plain] ? g_strdup(argument) : g_shell_quote(argument);
}

static void append_quoted(GString *line, const char *before, const char *argument)
{
    g_autofree char *quoted = ck_shell_quote(argument);
    g_string_append_printf(line, "%s%s%s", line->len ? " " : "", before, quoted);
}

char *ck_shell_join(const GPtrArray *arguments)
{
    GString *line = g_string_new(NULL);
    for (guint i = 0; i < arguments->len; i++)
        append_quoted(line, "", arguments->pdata[i]);
    return g_string_free(line, FALSE);
}

char *ck_proc_to_shell(const CkProc *proc)
{
    GString *line = g_string_new(NULL);
    if (proc->dir) {
        append_quoted(line, "(cd ", proc->dir);
        g_string_append(line, " &&");
    }
    if (proc->env->len)
        append_quoted(line, "", "env");
    for (guint i = 0; i < proc->env->len; i++)
        if (!strchr(proc->env->pdata[i], '='))
            append_quoted(line, "-u ", proc->env->pdata[i]);
    for (guint i = 0; i < proc->env->len; i++)
        if (strchr(proc->env->pdata[i], '='))
            append_quoted(line, "", proc->env->pdata[i]);
    for (guint i = 0; i < proc->argv->len; i++)
        append_quoted(line, "", proc->argv->pdata[i]);
    if (proc->dir)
        g_string_append_c(line, ')');
    return g_string_free(line, FALSE);
}
