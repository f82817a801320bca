#include "cli/completion.h"
#include "cli/man.h"
#include "cmd/table.h"

#include <stdio.h>

static bool run(CkContext *context, GError **error)
{
    const char *what = ck_args_operand(context->args, 0);
    const CkCommand *top = ck_command_table();
    g_autofree char *text = g_str_equal(what, "man")    ? ck_man_page(top, &ck_cmd_docker)
                            : g_str_equal(what, "bash") ? ck_completion_bash_script(top)
                            : g_str_equal(what, "zsh")  ? ck_completion_zsh_script(top)
                                                        : NULL;
    if (!text)
        return ck_fail(error, CK_ERROR_USAGE, "'%s' is not one of man, bash and zsh", what);
    fputs(text, stdout);
    return true;
}

const CkCommand ck_internal_generate = {
    .name = "generate",
    .operands = "man|bash|zsh",
    .summary = "Print the man page, or a shell's completion script",
    .flags = CK_HIDDEN,
    .run = run,
};
