/* What `ck start`, `ck status`, `ck stop` and `ck logs` print with --json. */
#pragma once

#include "container/container.h"

void ck_json_print_container(const CkContainer *container);
/* Leaves out the one container when `name` is NULL, and the list when `all` (of CkContainer) is.
 * `container` is NULL when none has that name. */
void ck_json_print_status(const CkContainer *container, const char *name, const GPtrArray *all);
/* Of strings. */
void ck_json_print_removed(const GPtrArray *names);
void ck_json_print_log(const char *path, const char *text);
/* Of strings "NAME=value". */
void ck_json_print_cache(const GPtrArray *entries);
