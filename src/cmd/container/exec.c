#include "cmd/container/exec.h"

#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "cmd/container/inside.h"
#include "cmd/container/spec_options.h"
#include "cmd/table.h"

static bool mentions_python(const GPtrArray *words)
{
    for (guint i = 0; i < words->len; i++) {
        g_autofree char *name = g_path_get_basename(words->pdata[i]);
        if (g_str_equal(name, "python") || g_str_has_prefix(name, "python3") ||
            g_str_has_suffix(name, ".py"))
            return true;
    }
    return false;
}

static void add_variables(const CkArgs *args, GPtrArray *env)
{
    g_autoptr(GPtrArray) variables = ck_args_values(args, "env");
    for (guint i = 0; i < variables->len; i++) {
        const char *variable = variables->pdata[i];
        if (strchr(variable, '='))
            g_ptr_array_add(env, g_strdup(variable));
        else if (g_getenv(variable))
            g_ptr_array_add(env, g_strconcat(variable, "=", g_getenv(variable), NULL));
    }
}

/* A host path where that is mounted; otherwise one of the container's. */
static void change_directory(const CkInside *inside, const char *dir)
{
    g_autofree char *current = inside->request->dir;
    g_autofree char *real = g_path_is_absolute(dir) ? ck_path_resolve(dir, NULL) : NULL;
    char *mounted = real ? ck_inside_path(inside, real) : NULL;
    inside->request->dir =
        mounted ? mounted : g_canonicalize_filename(dir, current ? current : "/");
}

bool ck_cmd_exec_words(CkContext *context, const char *name, const GPtrArray *words, bool pipelines,
                       GError **error)
{
    CkSpec *spec = ck_cmd_container_spec(context, name, false, error);
    g_autoptr(CkInside) inside = spec ? ck_inside_open(context, spec, false, error) : NULL;
    if (!inside)
        return false;
    if (spec->root && !inside->root)
        ck_warn("container %s is for another checkout: %s", inside->connection->name,
                inside->connection->container->checkout);

    for (guint i = 0; i < words->len; i++)
        ck_inside_add_word(inside, words->pdata[i]);
    if (mentions_python(words))
        g_ptr_array_add(inside->request->env, g_strdup("PYTHONUNBUFFERED=1"));
    add_variables(context->args, inside->request->env);
    if (ck_args_has(context->args, "workdir"))
        change_directory(inside, ck_args_value(context->args, "workdir"));
    inside->request->pipelines = pipelines;
    inside->request->shell = context->command == &ck_cmd_shell && !ck_args_has(context->args, "c");
    return ck_inside_run(inside, (CkClientOptions){.interactive = true},
                         ck_args_has(context->args, "root"), error);
}

static bool run(CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    return ck_cmd_exec_words(context, NULL, args->operands, args->before_dashes > 0, error);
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
