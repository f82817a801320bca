#include "cli/help.h"

#include <stdio.h>

#define EXAMPLES_TITLE "Examples:\n"

enum {
    WIDTH = 80,
    GAP = 2,
    /* A longer option has its text on the next line, so that the others keep their room. */
    WIDEST_OPTION = 22,
};

char *ck_help_spell_option(const CkOption *option)
{
    g_autofree char *letter = option->letter ? g_strdup_printf("-%c, ", option->letter) : NULL;
    g_autofree char *name = ck_option_spell(option->name);
    return g_strconcat(letter ? letter : "", name, option->value ? " " : "", option->value, NULL);
}

const char *ck_help_examples(const CkCommand *command)
{
    return command->details ? strstr(command->details, EXAMPLES_TITLE) : NULL;
}

char *ck_help_explanation(const CkCommand *command)
{
    const char *details = command->details ? command->details : "";
    const char *examples = ck_help_examples(command);
    return g_strchomp(
        g_strndup(details, examples ? (size_t)(examples - details) : strlen(details)));
}

/* The cursor is at the column `indent`, where further lines start too. */
static void print_filled(const char *text, int indent)
{
    for (int column = indent; *text; text += strspn(text, " \n")) {
        const int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > WIDTH) {
            printf("\n%*s", indent, "");
            column = indent;
        }
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    putchar('\n');
}

static bool is_prose(const char *line)
{
    return line && *line && *line != ' ';
}

static void print_paragraphs(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) paragraph = g_string_new(NULL);
    for (size_t i = 0; lines[i]; i++) {
        if (!is_prose(lines[i])) {
            puts(lines[i]);
            continue;
        }
        g_string_append_printf(paragraph, "%s\n", lines[i]);
        if (!is_prose(lines[i + 1])) {
            print_filled(paragraph->str, 0);
            g_string_truncate(paragraph, 0);
        }
    }
}

/* `title` is in front of the first. */
static void print_commands(const CkCommand *const *commands, const char *title, int title_width,
                           int name_width)
{
    for (; *commands; commands++) {
        if ((*commands)->flags & CK_HIDDEN)
            continue;
        print_filled((*commands)->summary,
                     printf("%-*s  %-*s  ", title_width, title, name_width, (*commands)->name));
        title = "";
    }
}

static void print_subcommands(const CkCommand *group)
{
    int name_width = 0;
    for (const CkCommand *const *command = group->subcommands; *command; command++)
        if (!((*command)->flags & CK_HIDDEN))
            name_width = MAX(name_width, (int)strlen((*command)->name));
    if (!group->jobs) {
        puts("Commands:");
        print_commands(group->subcommands, "", 0, name_width);
        return;
    }
    int title_width = 0;
    for (const CkJob *job = group->jobs; job->title; job++)
        title_width = MAX(title_width, (int)strlen(job->title));
    for (const CkJob *job = group->jobs; job->title; job++)
        print_commands(job->commands, job->title, title_width, name_width);
}

static void print_options(const CkCommand *command)
{
    g_autoptr(GPtrArray) options = ck_command_options(command);
    int width = 0;
    for (guint i = 0; i < options->len; i++) {
        const CkOption *option = options->pdata[i];
        g_autofree char *spelled = ck_help_spell_option(option);
        if (option->help && strlen(spelled) <= WIDEST_OPTION)
            width = MAX(width, (int)strlen(spelled));
    }
    const int indent = GAP + width + GAP;
    puts("Options:");
    for (guint i = 0; i < options->len; i++) {
        const CkOption *option = options->pdata[i];
        if (!option->help)
            continue;
        g_autofree char *spelled = ck_help_spell_option(option);
        if ((int)strlen(spelled) > width)
            printf("  %s\n%*s", spelled, indent, "");
        else
            printf("  %-*s  ", width, spelled);
        print_filled(option->help, indent);
    }
}

void ck_help_print(const CkCommand *command, const char *path)
{
    printf("%s.\n", command->summary);
    const char *examples = ck_help_examples(command);
    if (examples)
        printf("\n%s\n\n", examples);
    g_autofree char *explanation = ck_help_explanation(command);
    if (command->subcommands) {
        printf("Usage: %s COMMAND [ARG...]\n\n", path);
        print_subcommands(command);
        printf("\n'%s COMMAND --help' shows a command's examples and options.\n", path);
        print_paragraphs(explanation);
        return;
    }
    printf("Usage: %s [OPTIONS]%s%s\n\n", path, command->operands ? " " : "",
           command->operands ? command->operands : "");
    print_paragraphs(explanation);
    if (*explanation)
        putchar('\n');
    print_options(command);
}
