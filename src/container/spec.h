/* Which container a command wants, and how to make it if there is none. */
#pragma once

#include "container/container.h"
#include "container/engine.h"
#include "container/options.h"
#include "container/trust.h"
#include "project/git.h"
#include "project/settings.h"

typedef struct {
    const CkSettings *settings;
    const char *name;        /* the user's choice; NULL for this checkout's and branch's */
    bool name_from_settings; /* not from the command line */
    bool name_from_project;  /* from its .ck.ini */
    const char *preferred;   /* without a name: this one if it exists and is this checkout's */
    const char *tree_image;  /* for a new one, if nothing else names an image; may be NULL */
    const char *root;        /* NULL outside a project, where only an existing name can be used */
    CkGit *git;              /* NULL when `root` is */
    char *build_dir;         /* may be NULL */
    CkDirChoice build_dir_choice; /* outside the checkout, it is mounted if the user chose it */
    GPtrArray *options;           /* what the user set */
    GPtrArray *configured;        /* those that the settings give */
    GPtrArray *inherited_values;  /* "NAME=value", for an --env NAME that the caller lacks */
    const char *binary;           /* the static ck to run inside; NULL for this one */
    GPtrArray *commands;          /* names, each of which gets a ck-NAME link inside */
    bool on_demand;               /* so a new one is made like this checkout's others */
    const char *engine_command;   /* NULL to look for one */
    CkEngine *engine;             /* private */
} CkSpec;

/* With the options that the settings give. It borrows its arguments. NULL on error. */
CkSpec *ck_spec_new(const CkSettings *settings, const char *root, const char *name, GError **error);
void ck_spec_free(CkSpec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkSpec, ck_spec_free)

/* Found when first needed: the quick path to a running container needs none. NULL on error. */
CkEngine *ck_spec_engine(CkSpec *spec, GError **error);

/* Keeps what `container` was made with, where the spec sets no other value for the same thing,
 * less the mounts, variables and engine arguments that came from the settings.
 * Fails if that takes the value of a variable which is lost. */
bool ck_spec_inherit(CkSpec *spec, const CkContainer *container, GError **error);

/* Fails if the values of its variables are lost. */
bool ck_spec_check_variables(const CkSpec *spec, const CkContainer *container, GError **error);

/* The entries of a new container's env file. */
GPtrArray *ck_spec_variables(const CkSpec *spec);

/* The `ck start --recreate ...` that gives `container` the spec's options, and `extra` (may be
 * NULL) too. */
char *ck_spec_recreate_command(const CkSpec *spec, const CkContainer *container, const char *extra);

/* How `container` differs from what the user set, and the cure. NULL when it does not. */
char *ck_spec_difference(const CkSpec *spec, const CkContainer *container);

/* Fails unless it has the options that the settings give, and is of the image that they name, or
 * else of what its image's name stands for now. The spec's engine must have been found. */
bool ck_spec_check_current(const CkSpec *spec, const CkContainer *container, GError **error);

/* Fails if `container` was made for another checkout than the spec's. */
bool ck_spec_check_checkout(const CkSpec *spec, const CkContainer *container, GError **error);
