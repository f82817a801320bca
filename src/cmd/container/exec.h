/* What `ck exec` and `ck shell` share. */
#pragma once

#include "cli/context.h"
#include "container/protocol.h"

#define CK_EXEC_OPTIONS                                                                         \
    {"workdir", "DIR", "Run in this directory", 'w', CK_COMPLETE_FOLDERS},                      \
        {"env", "NAME[=VALUE]", "Set a variable, or pass on yours; repeatable", .letter = 'e'}, \
    {                                                                                           \
        "root", .help = "Run as root, to install packages for example"                          \
    }

/* Runs the argv of `wanted` in the container that `name`, if not NULL, or the flags choose. */
bool ck_cmd_exec_request(CkContext *context, const char *name, const CkRequest *wanted,
                         GError **error);
