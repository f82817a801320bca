/* A ninja build as every command runs it: the shared options, the live display and the summary. */
#pragma once

#include "builder/ninja.h"
#include "cli/context.h"
#include "format/json.h"

/* For a command's list of options. A command may also list only some of them. */
#define CK_NINJA_JOBS_OPTION                                             \
    {                                                                    \
        .name = "jobs", .letter = 'j', .value = "[N]",                   \
        .help = "Run at most N jobs at once (default: one for each CPU)" \
    }
#define CK_NINJA_MEMORY_OPTION                                                         \
    {                                                                                  \
        .name = "memory", .value = "SIZE",                                             \
        .help = "Keep the build within SIZE, such as 48G (default: what is available)" \
    }
#define CK_NINJA_VERBOSE_OPTION                                               \
    {                                                                         \
        .name = "verbose", .letter = 'v', .help = "Show each command in full" \
    }
#define CK_NINJA_OPTIONS CK_NINJA_JOBS_OPTION, CK_NINJA_MEMORY_OPTION, CK_NINJA_VERBOSE_OPTION

/* Sets `jobs`, `memory`, `verbose` and `to_stderr` from the options and settings. Call it before
 * anything is deleted or configured, so that a bad value stops the command first. */
bool ck_ninja_read_options(CkContext *context, CkNinjaRequest *request, GError **error);

/* Builds with the display that suits the terminal, then shows the summary on stderr. The caller
 * holds CK_TREE_LOCK, and need not set the request's `cache`. The result is added to `json`, an
 * object, after a failure too. `json` and `result` may be NULL. For an unknown target, add near
 * misses to the error. */
bool ck_ninja_run(const CkNinjaRequest *request, CkJson *json, CkNinjaResult *result,
                  GError **error);
