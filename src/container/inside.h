/* A command on its way into a container: the caller's directory, settings and GPUs go with it. */
#pragma once

#include "container/connection.h"

typedef struct {
    CkSpec *spec; /* borrowed */
    CkConnection *connection;
    CkRequest *request; /* ready but for its argv */
    char *root;         /* the checkout's path inside; NULL when it is not there */
    bool host_paths;    /* arguments are ck's own, so a path in one is always the host's */
} CkInside;

/* Starts the spec's container if need be. With `at_workspace` the checkout goes by the
 * name /workspace, even where its host path would work. NULL on error. */
CkInside *ck_inside_open(CkSpec *spec, bool at_workspace, GError **error);
void ck_inside_free(CkInside *inside);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkInside, ck_inside_free)

/* Where a host path is inside, or NULL. The caller frees it. */
char *ck_inside_path(const CkInside *inside, const char *host_path);

/* Adds to the argv. A path into the checkout, alone or after '=', becomes the one inside. */
void ck_inside_add_argument(const CkInside *inside, const char *argument);
/* "NAME=value", or "NAME" for the caller's value. */
void ck_inside_add_variable(const CkInside *inside, const char *variable);
/* `dir` is a host path where that is mounted; otherwise one of the container's. */
void ck_inside_change_directory(const CkInside *inside, const char *dir);

/* The part of an argument or a variable that may be a path: all of it, or what follows '='. */
const char *ck_inside_find_path(const char *argument);

/* Fails if the command would act on another checkout than the spec's. */
bool ck_inside_check_checkout(const CkInside *inside, GError **error);
/* Fails if the caller is in a git checkout that the container lacks, so that the command would
 * start in another. */
bool ck_inside_check_directory(const CkInside *inside, GError **error);
/* ck_spec_check_current, for what the engine says of the container now. */
bool ck_inside_check_options(const CkInside *inside, GError **error);
void ck_inside_warn_of_options(const CkInside *inside);

/* Runs it, or under --dry-run prints it. */
bool ck_inside_run(const CkInside *inside, CkClientOptions options, bool as_root, GError **error);

/* What `ck COMMAND --json` prints in the container `name`, whatever its status; NULL on error. */
CkJson *ck_inside_ask(CkSpec *spec, const char *name, const char *command, GError **error);

/* The GPUs that the container `name` sees, each as "TARGET NAME"; NULL if it does not answer. */
GPtrArray *ck_inside_gpus(CkSpec *spec, const char *name);
