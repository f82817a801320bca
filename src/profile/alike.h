/* Whether two recordings' times were taken in the same way. */
#pragma once

#include "profile/read/workload.h"

/* NULL if they were, as far as is known. Else how they differ, as a clause. The caller frees it. */
char *ck_collection_difference(const CkWorkload *before, const CkWorkload *after);
