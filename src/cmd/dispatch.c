#include "cmd/dispatch.h"

#include "base/dry_run.h"
#include "base/text.h"
#include "cli/help.h"
#include "cmd/place.h"
#include "cmd/table.h"

#include <stdio.h>

static GPtrArray *read_arguments(const char *const *argv)
{
    GPtrArray *arguments = ck_strings_new();
    g_autofree char *program = g_path_get_basename(argv[0]);
    if (g_str_has_prefix(program, "ck-") && ck_command_find(ck_command_table(), program + 3))
        g_ptr_array_add(arguments, g_strdup(program + 3));
    for (argv++; *argv; argv++)
        g_ptr_array_add(arguments, g_strdup(*argv));
    g_ptr_array_add(arguments, NULL);
    return arguments;
}

static bool fail_on_unknown(const CkCommand *group, const char *argument, GError **error)
{
    g_autoptr(GPtrArray) names = ck_strings_new();
    if (*argument == '-') {
        ck_strings_addf(names, "--help");
        if (group == ck_command_table())
            ck_strings_addf(names, "--version");
        ck_fail_on_unknown_option(argument, names, error);
        ck_error_hint(error, "A command's options go after its name.");
        return false;
    }
    for (const CkCommand *const *command = group->subcommands; *command; command++) {
        if (!((*command)->flags & CK_HIDDEN))
            g_ptr_array_add(names, g_strdup((*command)->name));
        /* `ck analyze` is near to `ck rocprof analyze`. */
        if (*command != &ck_cmd_docker && ck_command_find(*command, argument))
            ck_strings_addf(names, "%s %s", (*command)->name, argument);
    }
    ck_error_set(error, CK_ERROR_USAGE, "unknown command '%s'", argument);
    ck_error_suggest(error, argument, names);
    return false;
}

/* Follows the leading arguments down the table, as far as they go. `path` spells the result. */
static bool find_command(CkContext *context, GString *path, bool *help, GError **error)
{
    context->command = ck_command_table();
    for (; context->command->subcommands; context->command_length++) {
        const char *argument = context->arguments->pdata[context->command_length];
        if (!argument)
            break;
        if (g_str_equal(argument, "help") || g_str_equal(argument, "--help") ||
            g_str_equal(argument, "-h")) {
            *help = true;
            continue;
        }
        const CkCommand *command = ck_command_find(context->command, argument);
        if (!command)
            return fail_on_unknown(context->command, argument, error);
        context->command = command;
        context->through_docker = context->through_docker || command == &ck_cmd_docker;
        g_string_append_printf(path, " %s", command->name);
    }
    return true;
}

static bool parse_and_run(CkContext *context, GString *path, GError **error)
{
    bool help = false;
    if (!find_command(context, path, &help, error))
        return false;
    CkCommand typed = *context->command;
    typed.flags |= context->through_docker ? CK_TAKES_NAME : 0;
    const CkCommand *command = &typed;
    if (!help && !command->subcommands) {
        const char *const *arguments = (const char *const *)context->arguments->pdata;
        context->args = ck_args_parse(command, arguments + context->command_length, error);
        if (!context->args)
            return false;
        help = ck_args_has(context->args, "help");
    }
    if (help || command->subcommands) {
        ck_help_print(command, path->str);
        return help || (command->flags & CK_HELP_BY_DEFAULT) ||
               ck_fail(error, CK_ERROR_FAILED, "no command given");
    }
    if ((command->flags & CK_TAKES_DRY_RUN) && ck_args_has(context->args, "dry-run"))
        ck_dry_run_enable();
    return ck_place_and_run(context, error);
}

bool ck_dispatch(CkContext *context, const char *const *argv, GError **error)
{
    if (g_strcmp0(argv[1], "--version") == 0) {
        puts("ck " CK_VERSION);
        return true;
    }
    context->invoked_as = argv[0];
    context->arguments = read_arguments(argv);
    g_autoptr(GString) path = g_string_new("ck");
    if (parse_and_run(context, path, error))
        return true;
    if (g_error_matches(*error, CK_ERROR, CK_ERROR_USAGE))
        ck_error_hint(error, "See '%s --help'.", path->str);
    return false;
}
