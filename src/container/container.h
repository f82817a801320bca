/* What an engine says about one container. */
#pragma once

#include "format/json.h"

/* The labels that make a container ck's. Existing containers rely on each. */
#define CK_LABEL_FORMAT "ck.format"
#define CK_LABEL_NAME "ck.name"
#define CK_LABEL_OWNER "ck.owner"
#define CK_LABEL_OWNER_UID "ck.owner-uid"
#define CK_LABEL_CHECKOUT "ck.checkout"
#define CK_LABEL_MOUNT_POINT "ck.mount-point" /* of the checkout's disk; earlier ones lack it */
#define CK_LABEL_BRANCH "ck.branch"           /* empty when detached */
#define CK_LABEL_NAMED "ck.named"             /* "yes" when its user chose the name */
#define CK_LABEL_OPTIONS "ck.options"         /* of `ck start`, as shell words */
#define CK_LABEL_GPUS "ck.gpus"               /* ck_devices_numbering, as shell words */
#define CK_LABEL_SETTINGS "ck.settings"       /* the settings' options; earlier ones lack it */
#define CK_LABEL_ENV_FILE "ck.env-file"       /* on the host; from format 2 */
/* Only one with an env file has format 2. CK_LABEL_OPTIONS then lacks the values of --env. */
#define CK_CONTAINER_FORMAT 2

typedef enum {
    CK_MADE_BY_CK,
    CK_MADE_BY_SCRIPTS,
    CK_MADE_BY_OTHERS,
} CkMaker;

typedef struct {
    char *host;
    char *inside;
} CkMount;

typedef struct {
    char *id;
    char *name;
    char *image;
    char *image_id;
    char *created;
    char *started;  /* when it last did */
    char *platform; /* may be NULL */
    char *state;    /* the engine's word: "running", "exited", "paused" */
    bool running;
    bool killed_for_memory;
    CkMaker maker;
    char *checkout; /* on the host; NULL for others' containers */
    GArray *mounts; /* of CkMount: the folders bound from the host */

    /* Of ck's own; otherwise NULL, empty or false. */
    int format;
    char *owner;
    bool same_uid;     /* its owner's is ours */
    char *branch;      /* NULL when detached */
    char *mount_point; /* may be NULL */
    bool named;
    GPtrArray *options;    /* "--image=X" and the like */
    GPtrArray *configured; /* what the settings then gave, as for display */
    GPtrArray *gpus;
    char *env_file;       /* NULL if it has none */
    GPtrArray *variables; /* "NAME=value", as --env gave them */
    bool lost_variables;  /* with the env file; `options` then has "..." for each value */
    char *state_dir;      /* on the host; NULL on a remote engine */
} CkContainer;

/* From one item of the output of `inspect`. */
CkContainer *ck_container_from_json(const CkJson *inspected);
void ck_container_free(CkContainer *container);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkContainer, ck_container_free)

/* Adds to `object` as much of the output of `inspect` as running commands there needs. */
void ck_container_to_json(const CkContainer *container, CkJson *object);

/* Whether ck made it for the caller. */
bool ck_container_is_mine(const CkContainer *container);
/* Fails if ck made it for somebody else. */
bool ck_container_check_owner(const CkContainer *container, GError **error);

/* The value that --env gave to a variable, or NULL. */
const char *ck_container_variable(const CkContainer *container, const char *name);

/* Where a host path is inside: the same path where that works. NULL when it is not mounted. */
char *ck_container_inside_path(const CkContainer *container, const char *host_path);

/* "running", "paused" or "stopped"; "absent" for NULL. */
const char *ck_container_state_name(const CkContainer *container);

/* The reverse. NULL for a path of the container's own. */
char *ck_container_host_path(const CkContainer *container, const char *inside_path);
/* The host's folder that is mounted just there, or NULL. */
const char *ck_container_mounted_at(const CkContainer *container, const char *inside);
