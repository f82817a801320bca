/* The copy of ck that runs inside a container. Being a copy, it survives the moving or removal of
 * the original; it is replaced when the original changes. */
#pragma once

#include "container/spec.h"

/* Brings the `bin` of a container's state folder up to date. One stat and one access if it is. */
bool ck_tools_refresh(const CkSpec *spec, const char *state_dir, GError **error);

/* For containers that mount no state folder: where this version of ck belongs inside. */
char *ck_tools_copied_program(const CkSpec *spec, GError **error);
/* Puts it there, through the engine. */
bool ck_tools_copy_into(const CkSpec *spec, const char *container, GError **error);
