/* Taking containers away. Whatever removes or renames one holds ck_state_lock. */
#pragma once

#include "base/fd.h"
#include "container/spec.h"

/* Fails when something runs in it besides its first process, and when the engine cannot say. */
bool ck_removal_check_idle(const CkEngine *engine, const CkContainer *container, GError **error);
/* Says so if its removal may end commands. */
void ck_removal_warn_if_busy(const CkEngine *engine, const CkContainer *container);

/* Fails unless ck made it for the caller, or the scripts made it. */
bool ck_removal_check_allowed(const CkContainer *container, GError **error);
/* One that has gone meanwhile counts as removed. */
bool ck_removal_remove(const CkEngine *engine, const CkContainer *container, GError **error);
void ck_removal_kill(const CkEngine *engine, const CkContainer *container);

/* Frees a container's name for its successor, by putting CK_ASIDE_PREFIX before it. */
bool ck_removal_set_aside(const CkEngine *engine, const CkContainer *container, GError **error);
/* Removes the successor called `name`, if there is one, and gives the name back. */
bool ck_removal_put_back(const CkEngine *engine, const char *name, GError **error);
/* Leaves one container where one was set aside: the successor if it has ever started. */
bool ck_removal_settle(const CkEngine *engine, const char *name, GError **error);

/* Takes the lock, settles what a killed `ck start --recreate` left, and then does as
 * ck_inventory_look_up. Frees what `*container` and `*name` held. */
bool ck_removal_lock_and_look_up(CkSpec *spec, CkFd *lock, CkContainer **container, char **name,
                                 GError **error);

/* Removes the values of --env that containers left behind when the engine removed them. The caller
 * holds the lock. */
void ck_removal_sweep_env_files(const CkSpec *spec);
