/* What ck keeps on the host for containers, in a folder that only the user can enter:
 *
 *   homes/NAME-HASH             the home inside the containers of one repository
 *   home/                       the home that all containers of ck 0.1.0 share
 *   containers/HASH-RANDOM/bin  the ck that runs inside one, and its links
 *   containers/HASH-RANDOM/run  its supervisor's socket
 *   starts/ID                   what the host had at its mounts when it started
 *   variables/HASHRANDOM        the values of its --env
 *   routes/HASH                 which container a command last led to
 *   locks/HASH                  held while one of an engine's is made, started or removed
 *
 * It is in XDG_STATE_HOME, which unlike XDG_RUNTIME_DIR survives a logout. All but the homes and
 * the variables can be made again. */
#pragma once

#include "base/fd.h"
#include "container/spec.h"

/* The real path of one of the above. The caller frees it, and the next. */
char *ck_state_path(const char *folder);
/* Makes one that only the user can enter. */
bool ck_state_make_dir(const char *path, GError **error);
/* A fresh folder for a container of this name; those of its namesakes, now gone, are removed. */
char *ck_state_new_dir(const CkSpec *spec, const char *name, GError **error);
/* The path for a new container's variables, and how all those of the spec's probed engine start. */
char *ck_state_new_env_file(const CkSpec *spec);
char *ck_state_env_file_prefix(const CkSpec *spec);
/* The real path of ck_gpu_lock_dir. */
char *ck_state_gpu_locks(void);
/* Makes what is missing of a container's folder, of its home, and of that one. */
bool ck_state_prepare(const char *state_dir, const char *home_dir, GError **error);
/* Removes a container's folder and the routes to it. */
void ck_state_remove(const char *state_dir);

bool ck_state_lock(const CkSpec *spec, CkFd *lock, GError **error);

/* The container that this spec last led to, or NULL. Only a connection shows that it lives. */
CkContainer *ck_state_recall(const CkSpec *spec);
void ck_state_remember(const CkSpec *spec, const CkContainer *container);
/* Forgets every route, since a new container may be the better answer to any of them. */
void ck_state_forget_routes(void);

/* A connection to the supervisor of the container with this folder, or -1. */
int ck_state_connect(const char *state_dir);
bool ck_state_is_listening(const char *state_dir);
