#include "cli/man.h"

#include "cli/help.h"

/* Lines that start with a blank are examples or tables, and keep their shape. */
static void append_text(GString *page, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (size_t i = 0; lines[i]; i++) {
        g_autoptr(GString) line = g_string_new(lines[i]);
        g_string_replace(line, "\\", "\\e", 0);
        g_string_replace(line, "-", "\\-", 0);
        g_string_replace(line, "'", "\\(aq", 0);
        if (line->len == 0)
            g_string_append(page, ".PP\n");
        else
            g_string_append_printf(page, *line->str == ' ' ? ".nf\n%s\n.fi\n" : "\\&%s\n",
                                   line->str);
    }
}

static void append_options(GString *page, const CkCommand *command)
{
    g_autoptr(GPtrArray) options = ck_command_options(command);
    for (guint i = 0; i < options->len; i++) {
        const CkOption *option = options->pdata[i];
        g_autofree char *spelled = ck_help_spell_option(option);
        if (!option->help || g_str_equal(option->name, "help"))
            continue;
        g_string_append(page, ".TP\n.B\n");
        append_text(page, spelled);
        append_text(page, option->help);
    }
}

static void append_description(GString *page, const CkCommand *command)
{
    const char *examples = ck_help_examples(command);
    g_autofree char *explanation = ck_help_explanation(command);
    g_autofree char *text =
        g_strconcat(command->summary, ".", examples ? "\n\n" : "", examples ? examples : "",
                    *explanation ? "\n\n" : "", explanation, NULL);
    append_text(page, text);
}

static void append_commands(GString *page, const CkCommand *group, const char *path,
                            const CkCommand *alias_group)
{
    for (const CkCommand *const *item = group->subcommands; *item; item++) {
        const CkCommand *command = *item;
        if (command->flags & CK_HIDDEN)
            continue;
        g_autofree char *name = g_strconcat(path, " ", command->name, NULL);
        g_autofree char *usage =
            g_strjoin(" ", name, command->subcommands ? "COMMAND" : command->operands, NULL);
        g_string_append(page, ".SS\n");
        append_text(page, usage);
        append_description(page, command);
        if (!command->subcommands)
            append_options(page, command);
        else if (command != alias_group)
            append_commands(page, command, name, alias_group);
    }
}

char *ck_man_page(const CkCommand *top, const CkCommand *alias_group)
{
    GString *page = g_string_new(".TH CK 1 \"\" \"ck " CK_VERSION "\"\n.nh\n.ad l\n.SH NAME\n");
    g_string_append_printf(page, "ck \\- %s\n", top->summary);
    g_string_append(page, ".SH SYNOPSIS\n.B ck\nCOMMAND [OPTIONS] [ARGS...]\n.SH DESCRIPTION\n");
    append_text(page, "ck-COMMAND is the same as 'ck COMMAND'. 'ck --version' shows the version.");
    append_text(page, "Results go to standard output, and messages to standard error.");
    g_string_append(page, ".SH COMMANDS\n");
    append_commands(page, top, "ck", alias_group);
    g_string_append(page, ".SH EXIT STATUS\n");
    append_text(page,
                "0 on success; 1 for wrong usage or a failure of ck's own; 2 when a requested\n"
                "check failed; a failed child's status; 128 + N after signal N.");
    g_string_append(page, ".SH FILES\n");
    append_text(page,
                "Settings come from flags, then CK_* variables, then the project's .ck.ini,\n"
                "then ~/.config/ck/config.ini. The manual, which lists them, is installed in\n"
                "share/doc/ck-tools.");
    return g_string_free(page, FALSE);
}
