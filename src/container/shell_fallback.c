#include "container/shell_fallback.h"

#include "base/path.h"

/* In `grep '|' file`, the bar is a pattern even where `file` is also a program. */
static bool is_pipe(const GPtrArray *argv, guint index)
{
    return index > 0 && index + 1 < argv->len && g_str_equal(argv->pdata[index], "|") &&
           ck_is_installed(argv->pdata[index + 1]) &&
           !g_file_test(argv->pdata[index + 1], G_FILE_TEST_EXISTS);
}

CkProc *ck_shell_fallback_command(const GPtrArray *argv, bool pipelines)
{
    bool piped = false;
    for (guint i = 0; pipelines && i < argv->len; i++)
        piped = piped || is_pipe(argv, i);
    if (!piped && ck_is_installed(argv->pdata[0])) {
        CkProc *proc = ck_proc_new(argv->pdata[0], NULL);
        for (guint i = 1; i < argv->len; i++)
            ck_proc_add(proc, argv->pdata[i], NULL);
        return proc;
    }

    /* The script holds only references to its arguments, never their text. */
    g_autoptr(GString) script = g_string_new(NULL);
    for (guint i = 0; i < argv->len; i++) {
        if (piped && is_pipe(argv, i))
            g_string_append(script, "| ");
        else
            g_string_append_printf(script, "\"${%u}\" ", i + 1);
    }
    const char *shell = ck_is_installed("bash") ? "bash" : "sh";
    CkProc *proc = ck_proc_new(shell, "-c", script->str, shell, NULL);
    ck_proc_add_all(proc, argv);
    return proc;
}
