/* The container that a command line means. */
#pragma once

#include "cli/context.h"
#include "container/spec.h"

/* From --name and the settings. `name` is an operand that names the
 * container, or NULL. Without a name it needs a project, unless `project_optional`. */
CkSpec *ck_cmd_container_spec(CkContext *context, const char *name, bool project_optional,
                              GError **error);
