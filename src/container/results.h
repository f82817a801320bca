/* Refusing a command whose results would stay behind in the container. */
#pragma once

#include "container/inside.h"

/* Checks the arguments and variables that name where tests, sanitizers and GPU runtimes write. With
 * `host_paths`, also any other argument that names a place in the home or a temporary folder. */
bool ck_results_check(const CkInside *inside, GError **error);
