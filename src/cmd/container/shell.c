#include "cmd/container/exec.h"
#include "cmd/table.h"

static bool run(CkContext *context, GError **error)
{
    const char *script = ck_args_value(context->args, "c");
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    const char *const line[] = {
        "sh",
        "-c",
        "command -v bash >/dev/null && exec bash \"$@\"; exec sh \"$@\"",
        "sh",
        script ? "-c" : NULL,
        script,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(line) && line[i]; i++)
        g_ptr_array_add(argv, (gpointer)line[i]);
    const CkRequest request = {.argv = argv, .shell = !script};
    return ck_cmd_exec_request(context, ck_args_operand(context->args, 0), &request, error);
}

static const CkOption options[] = {
    {"c", "SCRIPT", .help = "Run this shell text and leave"},
    CK_EXEC_OPTIONS,
    {0},
};

const CkCommand ck_cmd_shell = {
    .name = "shell",
    .operands = "[CONTAINER]",
    .summary = "Open a shell in the container",
    .details = "Examples:\n"
               "  ck shell\n"
               "  ck shell -c 'rocminfo | grep gfx'",
    .options = options,
    .flags = CK_ABOUT_CONTAINERS | CK_TAKES_NAME | CK_TAKES_DRY_RUN,
    .completes = CK_COMPLETE_CONTAINERS,
    .run = run,
};
