/* What a source says of files other than by #include: those that it embeds or looks for as it is
 * compiled, and what it may open as it runs. Conditions are disregarded. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* What its calls can do with a file that they do not spell out. */
typedef enum {
    CK_STARTS_PROGRAMS,
    CK_LOADS_CODE,
    CK_COMPILES_CODE,
    CK_LISTS_FOLDERS,
    CK_ABILITIES,
} CkAbility;

/* Each array holds strings. */
typedef struct {
    GPtrArray *embedded; /* by #embed or .incbin; "" when a macro gives the name */
    GPtrArray *probed;   /* by __has_include or __has_embed */
    GPtrArray *strings;  /* its other string literals, as they are written */
    GPtrArray *commands; /* those that are all that system or popen gets */
    bool can[CK_ABILITIES];
} CkMentions;

/* Never NULL. */
CkMentions *ck_mentions_scan(const char *text);
void ck_mentions_free(CkMentions *mentions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkMentions, ck_mentions_free)
