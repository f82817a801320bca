/* What a running command is given. The project is looked for only when a command asks. */
#pragma once

#include "cli/args.h"
#include "project/settings.h"
#include "tree/locate.h"

struct CkContext {
    const char *invoked_as; /* argv[0] */
    GPtrArray *arguments;   /* the whole line after "ck", ending with NULL */
    guint command_length;   /* how many of them name the command */
    const CkCommand *command;
    CkArgs *args;
    bool through_docker; /* typed as `ck docker COMMAND` */

    char *root; /* private from here on */
    CkSettings *settings;
    CkTree *tree;
};

void ck_context_clear(CkContext *context);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkContext, ck_context_clear)

/* Each gives NULL on error. */
const char *ck_context_root(CkContext *context, GError **error);
/* Works outside a project too. */
const CkSettings *ck_context_settings(CkContext *context, GError **error);
/* The build tree that the options and settings mean. */
CkTree *ck_context_tree(CkContext *context, GError **error);
/* --build-dir if the command has it, else the setting, else ROOT/build. The caller frees it. */
char *ck_context_build_dir(CkContext *context, GError **error);

typedef struct {
    const char *text;   /* NULL when nothing gives it */
    const char *origin; /* for messages: "--memory", "CK_JOBS", "build.jobs in /src/.ck.ini" */
    bool from_option;
    bool from_file;
} CkValue;

/* These two need ck_context_settings to have been called. */
/* The option's value if the command has it and it was given, else the setting's. */
CkValue ck_context_value(const CkContext *context, const char *option, CkSetting setting);
CkTreeOptions ck_context_tree_options(const CkContext *context);

/* Whether the command has this option, and it was given. */
bool ck_context_has(const CkContext *context, const char *option);

/* Whether --json was given. Stdout is then for the JSON alone: send children's to stderr. */
bool ck_context_json(const CkContext *context);
