/* Docker or Podman, through its own command, which knows contexts, credentials and pulling. */
#pragma once

#include "base/proc.h"
#include "format/json.h"

/* How long an engine may take, in seconds. */
typedef enum {
    CK_ENGINE_QUERY = 20,
    CK_ENGINE_ACTION = 60, /* to start, stop, rename or remove a container, or to copy ck in */
} CkEngineWait;

typedef struct {
    char *program;
    bool cleaning_up; /* its commands run even after ck was interrupted */

    /* The rest is known after ck_engine_probe. */
    bool probed;
    bool podman;         /* the engine is, whatever the command is called */
    bool podman_command; /* and the command takes Podman's own options */
    bool rootless;
    bool remote; /* on another machine, or in a virtual one: our sockets and devices are not its */
    char *version;
    char *runtime; /* "runc", "crun" */
    char *storage_dir;
    bool searches_registries; /* Podman is told where to look for an image with a short name */
} CkEngine;

/* `wanted` is a command, or NULL for docker, else podman. Starts no program. Fails with
 * CK_ERROR_NOT_FOUND. */
CkEngine *ck_engine_find(const char *wanted, GError **error);
/* Asks the engine about itself, once. */
bool ck_engine_probe(CkEngine *engine, GError **error);
void ck_engine_free(CkEngine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkEngine, ck_engine_free)

/* `PROGRAM ARGUMENTS...`, to be run at once with its output collected. It is killed when it takes
 * longer. Only pulling, building, making a container and the user's own commands have no limit. */
CkProc *ck_engine_command(const CkEngine *engine, CkEngineWait wait, ...) G_GNUC_NULL_TERMINATED;

/* ck_proc_capture for a question that only an unreachable engine fails: the error says so, and
 * names the cure. */
char *ck_engine_ask(const CkEngine *engine, CkProc *question, GError **error);

/* Sets `*found` to what `image inspect` says, or to NULL when the engine does not have it. */
bool ck_engine_inspect_image(const CkEngine *engine, const char *image, CkJson **found,
                             GError **error);
/* The image's id; NULL when the engine does not have it, or does not answer. */
char *ck_engine_image_id(const CkEngine *engine, const char *image);
/* The name under which a probed engine can pull it. Podman does not assume Docker Hub: it searches
 * the registries that it is told to, which `on_docker_hub` spares it. */
char *ck_engine_pull_name(const CkEngine *engine, const char *image, bool on_docker_hub);

/* The ids that, inside a container of a probed engine, own the caller's files. */
void ck_engine_caller_ids(const CkEngine *engine, uid_t *uid, gid_t *gid);

/* Each adds arguments to a `run` or `create` of a probed engine. */
/* Makes those ids hold, without choosing the user that the first process runs as. */
void ck_engine_add_id_mapping(const CkEngine *engine, CkProc *run);
/* Runs it as the caller, so that what it writes to mounts is the caller's. */
void ck_engine_add_caller(const CkEngine *engine, CkProc *run);
/* Any path will do, with commas, colons or quotes. */
void ck_engine_add_bind(CkProc *run, const char *source, const char *target, bool read_only);

/* Passes on the last lines of what the first process of a container has printed. */
bool ck_engine_show_log(const CkEngine *engine, const char *container, int64_t lines, bool follow,
                        GError **error);
