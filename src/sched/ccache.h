/* What ck has to know of ccache, and of sccache where that is alike. A `command` ends with NULL. */
#pragma once

#include "base/proc.h"

/* Whether `command` runs ccache, with no prefix_command of the user's, such as distcc. */
bool ck_ccache_takes_prefix(const char *const *command);

/* Call when `command` has succeeded. In its direct mode a cache compares only the files that were
 * #included, so this tells whether there is one, and the depfile shows that others matter. */
bool ck_ccache_may_have_missed_edit(const char *const *command);

/* Has the caches that `proc` starts compare the preprocessor's output instead. */
void ck_ccache_avoid_direct_mode(CkProc *proc);
