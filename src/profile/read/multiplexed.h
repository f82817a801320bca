/* rocprof-compute's --iteration-multiplexing: the launches of a kernel take turns with the sets of
 * counters, and a round is one launch of each set. */
#pragma once

#include "profile/read/dispatches.h"

/* Gives each launch the counters of the others in its round. `name` is for warnings. */
void ck_multiplexed_fill(CkDispatches *dispatches, const char *name, GPtrArray *warnings);
