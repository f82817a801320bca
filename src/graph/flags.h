/* The arguments of a compiler's flags, with those of the response files that they name. */
#pragma once

#include "base/file.h"

#define CK_RESPONSE_FILE_MAX_BYTES (16 * CK_MIB)
enum {
    CK_RESPONSE_MAX_FILES = 64 /* for one command */
};

/* Each array holds strings. */
typedef struct {
    GPtrArray *include_dirs;
    GPtrArray *forced_includes;
    GPtrArray *definitions;    /* what follows -D */
    GPtrArray *response_files; /* absolute */
    bool is_partial;           /* one of those could not be read */
} CkFlags;

/* `text` is shell text of a command that runs in `dir`. Never NULL. */
CkFlags *ck_flags_parse(const char *text, const char *dir);
void ck_flags_free(CkFlags *flags);
