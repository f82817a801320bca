/* The value of a --mount option: SOURCE[:TARGET][:ro], or the engine's own form with "type=". */
#pragma once

#include "base/error.h"

typedef struct {
    char *source; /* a real path */
    char *target; /* NULL for the source's own path */
    char *link;   /* the source as it was written, if that is an absolute path through a link */
    bool read_only;
} CkBind;

void ck_bind_clear(CkBind *bind);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkBind, ck_bind_clear)

bool ck_bind_is_engine_form(const char *value);
/* Fills `bind` even when it fails, which it does when the source is missing. */
bool ck_bind_parse(const char *value, CkBind *bind, GError **error);

/* For a link with no target, such as /opt/rocm: a value that mounts it at the link's path too.
 * Otherwise NULL. */
char *ck_bind_at_link(const char *value);

/* These give a value in the engine's own form back as it is. */
/* The value with its source made absolute. NULL if that is missing, and `must_exist`. */
char *ck_bind_normalise(const char *value, bool must_exist, GError **error);
/* Where it is mounted. */
char *ck_bind_target(const char *value);
