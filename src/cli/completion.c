#include "cli/completion.h"

#include "base/text.h"

/* The option that `argument` spells, if it still waits for its value. */
static const CkOption *find_open_option(const GPtrArray *options, const char *argument)
{
    for (guint i = 0; i < options->len; i++) {
        const CkOption *option = options->pdata[i];
        g_autofree char *spelled = ck_option_spell(option->name);
        const bool by_letter =
            option->letter && argument[0] == '-' && argument[1] == option->letter && !argument[2];
        if (option->value && (by_letter || g_str_equal(argument, spelled)))
            return option;
    }
    return NULL;
}

static void complete_arguments(CkCompletions *found, const GPtrArray *arguments)
{
    const CkCommand *command = found->command;
    g_autoptr(GPtrArray) options = ck_command_options(command);
    const CkOption *open_option = NULL;
    guint operands = 0;
    for (guint i = found->command_length; i + 1 < arguments->len; i++) {
        const char *argument = arguments->pdata[i];
        operands += !open_option && *argument != '-';
        open_option = open_option ? NULL : find_open_option(options, argument);
        if (g_str_equal(argument, "--") ||
            (command->options_end_after && operands >= command->options_end_after)) {
            found->further = CK_COMPLETE_FILES;
            return;
        }
    }
    const char *current = arguments->pdata[arguments->len - 1];
    if (open_option || (*current != '-' && command->operands)) {
        found->further = open_option ? open_option->completes : command->completes;
        for (const char *const *choice = open_option ? open_option->choices : NULL;
             choice && *choice; choice++)
            g_ptr_array_add(found->choices, g_strdup(*choice));
        return;
    }
    for (guint i = 0; i < options->len; i++) {
        const CkOption *option = options->pdata[i];
        g_autofree char *spelled = ck_option_spell(option->name);
        if (option->help)
            g_ptr_array_add(found->choices, g_strconcat(spelled, "\t", option->help, NULL));
    }
}

CkCompletions ck_completion_find(const CkCommand *top, const GPtrArray *arguments)
{
    CkCompletions found = {.command = top, .choices = ck_strings_new()};
    while (found.command && found.command->subcommands && found.command_length + 1 < arguments->len)
        found.command = ck_command_find(found.command, arguments->pdata[found.command_length++]);
    if (!found.command)
        return found;
    if (!found.command->subcommands)
        complete_arguments(&found, arguments);
    for (const CkCommand *const *sub = found.command->subcommands; sub && *sub; sub++)
        if (!((*sub)->flags & CK_HIDDEN))
            g_ptr_array_add(found.choices, g_strconcat((*sub)->name, "\t", (*sub)->summary, NULL));
    return found;
}

static char *program_names(const CkCommand *top)
{
    GString *names = g_string_new("ck");
    for (const CkCommand *const *command = top->subcommands; *command; command++)
        if (!((*command)->flags & CK_HIDDEN))
            g_string_append_printf(names, " ck-%s", (*command)->name);
    return g_string_free(names, FALSE);
}

char *ck_completion_bash_script(const CkCommand *top)
{
    g_autofree char *names = program_names(top);
    return g_strdup_printf(
        "# shellcheck shell=bash\n"
        "_ck() {\n"
        "    local words=() word lines program=${COMP_WORDS[0]##*/}\n"
        "    [[ $program != ck-* ]] || words=(\"${program#ck-}\")\n"
        "    # bash makes three words of --option=value.\n"
        "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
        "        [[ $word == = ]] || words+=(\"$word\")\n"
        "    done\n"
        "    program=${COMP_WORDS[0]%%\"$program\"}ck\n"
        "    mapfile -t lines < <(\"${program/#\\~/$HOME}\" complete -- \"${words[@]}\" \\\n"
        "        \"${COMP_WORDS[COMP_CWORD]#=}\" 2>/dev/null)\n"
        "    COMPREPLY=()\n"
        "    for word in \"${lines[@]:1}\"; do\n"
        "        printf -v word %%q \"${word%%%%$'\\t'*}\"\n"
        "        COMPREPLY+=(\"$word\")\n"
        "    done\n"
        "    case ${lines[0]-} in\n"
        "    files) compopt -o default ;;\n"
        "    folders) compopt -o dirnames ;;\n"
        "    esac\n"
        "}\n"
        "complete -F _ck %s\n",
        names);
}

char *ck_completion_zsh_script(const CkCommand *top)
{
    g_autofree char *names = program_names(top);
    return g_strdup_printf(
        "#compdef %s\n"
        "local program=${words[1]:t}\n"
        "local -a line lines choices\n"
        "[[ $program == ck-* ]] && line=(${program#ck-})\n"
        "line+=(\"${(@Q)words[2,CURRENT-1]}\")\n"
        "compset -P 1 '--*=' && line+=(${IPREFIX%%=})\n"
        "program=${words[1]%%$program}ck\n"
        "lines=(${(f)\"$(${~program} complete -- \"${line[@]}\" \"$PREFIX\" 2>/dev/null)\"})\n"
        "choices=(\"${(@)${(@)lines[2,-1]//:/\\\\:}/$'\\t'/:}\")\n"
        "(($#lines > 1)) && _describe ck choices && return\n"
        "case $lines[1] in\n"
        "files) _files ;;\n"
        "folders) _files -/ ;;\n"
        "*) return 1 ;;\n"
        "esac\n",
        names);
}
