/* Containers as people and programs are shown them. */
#pragma once

#include "cli/report.h"
#include "container/inventory.h"

/* `container` is NULL for one that does not exist. */
const char *ck_view_container_state(const CkContainer *container);
void ck_view_container_json(const CkContainer *container, const char *name, CkJson *object);

/* `containers` holds CkContainer. */
void ck_view_container_table(const GPtrArray *containers, CkReport *report);

/* Notes the caller's containers for other branches of the spec's checkout, which are easy to
 * forget. */
void ck_view_note_siblings(const CkSpec *spec, const char *name);
