/* Inside a container: the environment that the image's ENTRYPOINT prepares for its command.
 * It runs once for each start of the container, as the caller, and what it changes is saved. */
#pragma once

#include "base/error.h"

#define CK_ENTRYPOINT_SECONDS 20

/* Whether it is a well-known one that only serves or waits. Such a one prepares nothing for a
 * command, so it is not run. */
bool ck_entrypoint_is_server(char **argv);

/* Runs it, and kills what it leaves running. Call it in a process that has no other job.
 * `error` must not be NULL. */
bool ck_entrypoint_run(GError **error);

/* Why commands lack its variables, and the cure; NULL if they have them, or there is none. */
char *ck_entrypoint_problem(void);

/* Makes the saved changes to this process's environment. */
void ck_entrypoint_apply(void);
