#pragma once

#include <stdbool.h>

/* Whether the caller's "NAME=value" goes into the container with each command: it does if it steers
 * ck, a test or a GPU runtime, and not if it describes the host's installation or is a secret. */
bool ck_variables_is_forwarded(const char *variable);

/* Whether a GPU vendor's container runtime reads this "NAME=value" as it makes a container. */
bool ck_variables_is_for_runtime(const char *variable);
