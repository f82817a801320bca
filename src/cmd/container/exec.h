/* What `ck exec` and `ck shell` share. */
#pragma once

#include "cli/context.h"

#define CK_EXEC_OPTIONS                                                                         \
    {"workdir", "DIR", "Run in this directory", 'w', CK_COMPLETE_FOLDERS},                      \
        {"env", "NAME[=VALUE]", "Set a variable, or pass on yours; repeatable", .letter = 'e'}, \
    {                                                                                           \
        "root", .help = "Run as root, to install packages for example"                          \
    }

/* Runs `words` (strings) in the container that `name`, if not NULL, or the flags choose. */
bool ck_cmd_exec_words(CkContext *context, const char *name, const GPtrArray *words, bool pipelines,
                       GError **error);
