#include "cmd/container/exec.h"

#include "cmd/container/spec_options.h"
#include "cmd/table.h"
#include "container/inside.h"
#include "container/results.h"

static bool mentions_python(const GPtrArray *argv)
{
    for (guint i = 0; i < argv->len; i++) {
        g_autofree char *name = g_path_get_basename(argv->pdata[i]);
        if (g_str_equal(name, "python") || g_str_has_prefix(name, "python3") ||
            g_str_has_suffix(name, ".py"))
            return true;
    }
    return false;
}

bool ck_cmd_exec_request(CkContext *context, const char *name, const CkRequest *wanted,
                         GError **error)
{
    g_autoptr(CkSpec) spec = ck_cmd_container_spec(context, name, false, error);
    g_autoptr(CkInside) inside = spec ? ck_inside_open(spec, false, error) : NULL;
    if (!inside)
        return false;
    ck_inside_warn_of_options(inside);
    const char *dir = ck_args_value(context->args, "workdir");
    if (!ck_inside_check_checkout(inside, error))
        return false;
    if (!(dir && g_path_is_absolute(dir)) && !ck_inside_check_directory(inside, error))
        return false;

    for (guint i = 0; i < wanted->argv->len; i++)
        ck_inside_add_argument(inside, wanted->argv->pdata[i]);
    if (mentions_python(wanted->argv))
        g_ptr_array_add(inside->request->env, g_strdup("PYTHONUNBUFFERED=1"));
    g_autoptr(GPtrArray) variables = ck_args_values(context->args, "env");
    for (guint i = 0; i < variables->len; i++)
        ck_inside_add_variable(inside, variables->pdata[i]);
    if (dir)
        ck_inside_change_directory(inside, dir);
    if (!wanted->shell && !ck_results_check(inside, error))
        return false;
    inside->request->pipelines = wanted->pipelines;
    inside->request->shell = wanted->shell;
    return ck_inside_run(inside, (CkClientOptions){.interactive = true},
                         ck_args_has(context->args, "root"), error);
}

static bool run(CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    const CkRequest request = {.argv = args->operands, .pipelines = args->before_dashes > 0};
    return ck_cmd_exec_request(context, NULL, &request, error);
}

static const CkOption options[] = {
    CK_EXEC_OPTIONS,
    {"interactive", .help = "Accepted; input is always passed on", .letter = 'i'},
    {0},
};

const CkCommand ck_cmd_exec = {
    .name = "exec",
    .operands = "COMMAND [ARG...]",
    .summary = "Run a command in the container",
    .details = "It runs as you, in your directory. Everything from COMMAND on is its own, except\n"
               "that a '|' before a program's name is a pipe; after -- not even that.\n"
               "\n"
               "Examples:\n"
               "  ck exec rocminfo\n"
               "  ck exec -w build ./bin/example_gemm_xdl_fp16\n"
               "  ck exec --root apt-get install -y gdb",
    .options = options,
    .flags = CK_ABOUT_CONTAINERS | CK_TAKES_NAME | CK_TAKES_DRY_RUN,
    .completes = CK_COMPLETE_FILES,
    .options_end_after = 1,
    .run = run,
};
