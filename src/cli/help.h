#pragma once

#include "cli/command.h"

/* Prints the help of `command`, which is typed as `path` ("ck rocprof run"), to stdout. */
void ck_help_print(const CkCommand *command, const char *path);

/* The end of its details, from the title "Examples:" on; NULL when it has none. */
const char *ck_help_examples(const CkCommand *command);
/* The rest of its details, which may be empty. The caller frees it. */
char *ck_help_explanation(const CkCommand *command);

/* "-j, --jobs N", as help shows it. The caller frees it. */
char *ck_help_spell_option(const CkOption *option);
