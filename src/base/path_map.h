/* Turning the paths of one tree into those of another, wherever in a text they stand. */
#pragma once

#include <glib.h>

typedef struct CkPathMap CkPathMap;

CkPathMap *ck_path_map_new(void);
void ck_path_map_free(CkPathMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkPathMap, ck_path_map_free)

/* Both are absolute folders; a NULL `from` adds nothing. Of two that match, the longer wins. */
void ck_path_map_add(CkPathMap *map, const char *from, const char *to);

/* The caller frees the result. */
char *ck_path_map_apply(const CkPathMap *map, const char *text);
