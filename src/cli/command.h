/* A command is declared once; dispatch, help, completion and the man page all read that. */
#pragma once

#include "base/error.h"

typedef struct CkContext CkContext;

/* What the shell offers for a value or an operand. */
typedef enum {
    CK_COMPLETE_NOTHING,
    CK_COMPLETE_FILES,
    CK_COMPLETE_FOLDERS,
    CK_COMPLETE_TARGETS,
    CK_COMPLETE_TESTS,
    CK_COMPLETE_PRESETS,
    CK_COMPLETE_CONTAINERS,
    CK_COMPLETE_PROFILES,
    CK_COMPLETE_REFS,
} CkCompletion;

/* A list of options ends with {0}. */
typedef struct {
    const char *name;  /* without dashes; a single letter makes it short only, as -D */
    const char *value; /* placeholder for its value, or NULL for a flag. "[REF]" in brackets is
                        * optional: the next argument is taken unless it starts with a dash, and for
                        * "[N]" only if it is a number, for "[FILE.md]" only if it ends so */
    const char *help;  /* NULL hides it */
    char letter;
    CkCompletion completes;
    bool is_result; /* a path that the command writes, which must not stay in a container */
    const char *const *choices; /* the values that completion offers; NULL-terminated, or NULL */
} CkOption;

typedef enum {
    CK_TAKES_JSON = 1 << 0,
    CK_TAKES_DRY_RUN = 1 << 1,
    /* Unknown options join the operands, in order, for a child to read. */
    CK_KEEPS_UNKNOWN_OPTIONS = 1 << 2,
    /* Takes --name and --native, and cmd/place.c runs it in the container when the build directory
     * belongs there. The command itself need not know. */
    CK_RUNS_IN_TREE = 1 << 3,
    CK_HIDDEN = 1 << 4,
    /* Given no subcommand, shows its help and succeeds. */
    CK_HELP_BY_DEFAULT = 1 << 5,
    CK_TAKES_NAME = 1 << 6,
    /* Stays on the host under `ck docker`. */
    CK_ABOUT_CONTAINERS = 1 << 7,
    /* Not worth starting a container for: it runs in one only if that is running already. */
    CK_STARTS_NO_CONTAINER = 1 << 8,
    /* Takes no notice of the preset that was configured last. */
    CK_CHOOSES_TREE = 1 << 9,
    CK_USES_SAVED_PROFILES = 1 << 10,
    /* It judges or measures the user's programs. In a container, that must be of the configured
     * image, and what they write must reach the host. */
    CK_RUNS_PROGRAMS = 1 << 11,
    /* Which preset --preset means, where several kinds share the name. Else a configure preset. */
    CK_PREFERS_BUILD_PRESET = 1 << 12,
    CK_PREFERS_TEST_PRESET = 1 << 13,
    CK_CLEANS_TREE = 1 << 14,
} CkCommandFlags;

typedef struct CkCommand CkCommand;

/* Commands that help lists together. A list of jobs ends with {0}. */
typedef struct {
    const char *title;
    const CkCommand *const *commands; /* NULL-terminated */
} CkJob;

struct CkCommand {
    const char *name;
    const char *alias;
    /* As in "NAME [TARGET...]". The parser holds operands to it: one in brackets may be left
     * out, and "..." allows any number. NULL for none. */
    const char *operands;
    const char *summary; /* one line, no full stop */
    /* Further help, then "Examples:" and a line for each, which help shows first. Paragraphs are
     * filled; a line that starts with a blank keeps its shape. */
    const char *details;
    const CkOption *options;
    CkCommandFlags flags;
    CkCompletion completes;
    /* After this many operands the rest of the line is a child's, untouched. 0 for never. */
    unsigned options_end_after;
    const CkCommand *const *subcommands; /* NULL-terminated; with these, `run` is NULL */
    const CkJob *jobs;                   /* groups the subcommands in help; may be NULL */

    bool (*run)(CkContext *context, GError **error);

    /* The rest may be NULL, and is for CK_RUNS_IN_TREE. */
    /* False when this command line involves no tree, and so runs here. */
    bool (*needs_tree)(CkContext *context);
    /* It also builds in the folder with this after the tree's name. */
    const char *second_tree_suffix;
    /* These run where the command was typed, even if a container then fails to start. */
    bool (*before_placing)(const CkContext *context, GError **error);
    void (*after_failure)(const CkContext *context, const GError *failure);
};

/* The command's own options, then the shared ones that its flags give it. Of const CkOption. */
GPtrArray *ck_command_options(const CkCommand *command);

/* The subcommand with this name or alias, or NULL. */
const CkCommand *ck_command_find(const CkCommand *group, const char *name);

/* "--jobs", or "-D" for a name of one letter. The caller frees it. */
char *ck_option_spell(const char *name);
