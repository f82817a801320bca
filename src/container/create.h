/* Making a new container. */
#pragma once

#include "container/spec.h"

/* The slow part, which needs no lock and changes no container: checks the name and the options,
 * pulls the image if need be, and makes the home. */
bool ck_create_prepare(CkSpec *spec, const char *name, GError **error);

/* Makes and starts a prepared one. One that was made but does not start is removed again. */
bool ck_create_container(CkSpec *spec, const char *name, GError **error);

/* Adds "UID GID NAME", the account that `ck supervise` and `ck serve` take. */
void ck_create_add_account(CkProc *proc, uid_t uid, gid_t gid);
