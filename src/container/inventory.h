/* Finding containers. An engine that cannot be reached is an error, never "none". */
#pragma once

#include "container/spec.h"

/* Sets `*found` to the container of exactly this name, or to NULL. */
bool ck_inventory_find(const CkEngine *engine, const char *name, CkContainer **found,
                       GError **error);
bool ck_inventory_find_id(const CkEngine *engine, const char *id, CkContainer **found,
                          GError **error);

/* Sets `*found` to the container that the spec means, or to NULL; and `*name` (may be NULL) to the
 * name that it has, or would get. */
bool ck_inventory_look_up(CkSpec *spec, CkContainer **found, char **name, GError **error);

/* The same, but that there is none is an error. */
CkContainer *ck_inventory_require(CkSpec *spec, GError **error);

/* The caller's containers, the scripts' too, by name. With `root`, also those that the scripts
 * made for that checkout under any name. Of CkContainer; NULL on error. */
GPtrArray *ck_inventory_list(const CkEngine *engine, const char *root, GError **error);

/* Why nobody needs it any more, "branch gone" or "checkout gone"; NULL when somebody may. */
const char *ck_inventory_staleness(const CkContainer *container);

/* Notes the caller's containers for other branches of the spec's checkout, which are easy to
 * forget. */
void ck_inventory_note_siblings(const CkSpec *spec, const char *name);
