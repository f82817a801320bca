/* The container that a command line means. */
#pragma once

#include "cli/context.h"
#include "container/spec.h"

/* From --name and the settings. `name` is an operand that names the
 * container, or NULL. Without a name it needs a project, unless `project_optional`. */
CkSpec *ck_cmd_container_spec(CkContext *context, const char *name, bool project_optional,
                              GError **error);

/* Makes the tree's folder, which a preset may have chosen, the spec's build directory. */
void ck_cmd_container_use_tree(CkSpec *spec, const CkTree *tree);
