/* The value of a --mount option: SOURCE[:TARGET][:ro], or the engine's own form with "type=". */
#pragma once

#include "base/error.h"

typedef struct {
    char *source; /* a real path */
    char *target; /* NULL for the source's own path */
    bool read_only;
} CkBind;

void ck_bind_clear(CkBind *bind);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkBind, ck_bind_clear)

bool ck_bind_is_engine_form(const char *value);
/* Fills `bind` even when it fails, which it does when the source is missing. */
bool ck_bind_parse(const char *value, CkBind *bind, GError **error);

/* These give a value in the engine's own form back as it is. */
/* The value with its source made absolute. NULL if that is missing, and `must_exist`. */
char *ck_bind_normalise(const char *value, bool must_exist, GError **error);
/* Where it is mounted. */
char *ck_bind_target(const char *value);
