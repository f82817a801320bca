/* Changed files by the names, or the parts of names, from which a program may make their paths. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* From a name to a reason, which is borrowed. */
typedef GHashTable CkFileNames;

CkFileNames *ck_file_names_new(void);

/* `by_suffix`: "%s.hip" or ".hip" stands for it too. */
void ck_file_names_add(CkFileNames *names, const char *path, bool by_suffix, const char *reason);
/* With a `prefix_reason`, "tool_%d" or "tool_" stands for tool_1 too. `path` is absolute. */
void ck_file_names_add_program(CkFileNames *names, const char *path, const char *reason,
                               const char *prefix_reason);

/* A program's name is often a plain word. After a slash it always counts. */
typedef enum {
    CK_NO_WORD,
    CK_COMMAND_WORD, /* the first, unless prose follows */
    CK_ANY_WORD,
} CkProgramWords;

/* Adds to `reasons` those of the files that `text` names. */
void ck_file_names_find(CkFileNames *names, const char *text, CkProgramWords programs,
                        GPtrArray *reasons);
