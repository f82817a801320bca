/* Which image files ck exported, and so may replace. The formats have no common place for a mark.
 */
#pragma once

#include "base/error.h"

/* Fails when something is at `path` that is not as ck exported it. */
bool ck_export_record_check(const char *path, GError **error);
/* Where nothing can be stored, the next export to `path` is refused. */
void ck_export_record_store(const char *path);
