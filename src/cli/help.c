#include "cli/help.h"

#include <stdio.h>

char *ck_help_spell_option(const CkOption *option)
{
    g_autofree char *letter = option->letter ? g_strdup_printf("-%c, ", option->letter) : NULL;
    g_autofree char *name = ck_option_spell(option->name);
    return g_strconcat(letter ? letter : "", name, option->value ? " " : "", option->value, NULL);
}

static void print_subcommands(const CkCommand *group, const char *path)
{
    int width = 0;
    for (const CkCommand *const *command = group->subcommands; *command; command++)
        if (!((*command)->flags & CK_HIDDEN))
            width = MAX(width, (int)strlen((*command)->name));
    puts("\nCommands:");
    for (const CkCommand *const *command = group->subcommands; *command; command++)
        if (!((*command)->flags & CK_HIDDEN))
            printf("  %-*s  %s\n", width, (*command)->name, (*command)->summary);
    printf("\n'%s COMMAND --help' shows a command's options.\n", path);
}

static void print_options(const CkCommand *command)
{
    g_autoptr(GPtrArray) options = ck_command_options(command);
    int width = 0;
    for (guint i = 0; i < options->len; i++) {
        const CkOption *option = options->pdata[i];
        g_autofree char *spelled = ck_help_spell_option(option);
        if (option->help)
            width = MAX(width, (int)strlen(spelled));
    }
    puts("\nOptions:");
    for (guint i = 0; i < options->len; i++) {
        const CkOption *option = options->pdata[i];
        g_autofree char *spelled = ck_help_spell_option(option);
        if (option->help)
            printf("  %-*s  %s\n", width, spelled, option->help);
    }
}

void ck_help_print(const CkCommand *command, const char *path)
{
    if (command->subcommands)
        printf("Usage: %s COMMAND [ARGS...]\n", path);
    else
        printf("Usage: %s [OPTIONS]%s%s\n", path, command->operands ? " " : "",
               command->operands ? command->operands : "");
    printf("\n%s.\n", command->summary);
    if (command->subcommands)
        print_subcommands(command, path);
    else
        print_options(command);
    if (command->details)
        printf("\n%s\n", command->details);
}
