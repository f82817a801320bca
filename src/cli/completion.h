/* Shell completion. The scripts know no command: they ask `ck complete` at each Tab. */
#pragma once

#include "cli/command.h"

/* What may stand at the end of an unfinished line. */
typedef struct {
    const CkCommand *command;
    guint command_length; /* how many of the arguments name it */
    GPtrArray *choices;   /* of strings, "choice\tdescription" */
    CkCompletion further; /* what else fits there */
} CkCompletions;

/* `arguments` follow "ck"; the last is the one being typed. The caller frees `choices`. */
CkCompletions ck_completion_find(const CkCommand *top, const GPtrArray *arguments);

/* The caller frees each. */
char *ck_completion_bash_script(const CkCommand *top);
char *ck_completion_zsh_script(const CkCommand *top);
