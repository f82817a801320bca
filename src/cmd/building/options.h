/* The options that every command which configures or builds shares. */
#pragma once

#include "builder/ninja.h"
#include "cli/context.h"
#include "tree/configure.h"

extern const char *const ck_error_lengths[];

/* CMake's -S and -B. */
#define CK_BUILD_DIR_OPTION                                         \
    {.name = "source-dir",                                          \
     .letter = 'S',                                                 \
     .value = "DIR",                                                \
     .help = "The project (default: the one around this folder)",   \
     .completes = CK_COMPLETE_FOLDERS},                             \
    {                                                               \
        .name = "build-dir", .letter = 'B', .value = "DIR",         \
        .help = "The build tree (default: build, or the preset's)", \
        .completes = CK_COMPLETE_FOLDERS                            \
    }
#define CK_PRESET_OPTION                                                    \
    {                                                                       \
        .name = "preset", .value = "NAME", .help = "Use this CMake preset", \
        .completes = CK_COMPLETE_PRESETS                                    \
    }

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
#define CK_NINJA_ERRORS_OPTION                                                        \
    {                                                                                 \
        .name = "errors", .value = "short|full", .choices = ck_error_lengths,         \
        .help = "How much of a failed compile to show (default: short on a terminal)" \
    }
#define CK_NINJA_OPTIONS \
    CK_NINJA_JOBS_OPTION, CK_NINJA_MEMORY_OPTION, CK_NINJA_VERBOSE_OPTION, CK_NINJA_ERRORS_OPTION

/* Call these after ck_context_tree. The requests borrow from the context. */

/* In a folder that is a project of its own, says that an outer one was taken. */
void ck_cmd_note_outer_root(const CkContext *context);

/* All that the settings say, and those of configure's options that the command has, except -D. */
CkConfigureRequest ck_cmd_configure_request(const CkContext *context);

/* Sets all but the arguments, with the display that suits the terminal. Call it before anything is
 * deleted or configured, so that a bad value stops the command first. */
bool ck_cmd_ninja_request(const CkContext *context, bool to_stderr, CkNinjaRequest *request,
                          GError **error);
