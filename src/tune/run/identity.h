/* Which Tensile measured a speed. A name does not say: images are rebuilt, and source trees move
 * on. */
#pragma once

#include "format/json.h"

/* Any may be NULL. Records of the first release have no `source` or `client`. */
typedef struct {
    char *name;   /* for people */
    char *commit; /* of its source */
    char *source; /* "image:", "tree:" or "program:", and a digest of that */
    char *client; /* a digest of the benchmark client, unless it is in the image */
} CkTunerIdentity;

void ck_identity_clear(CkTunerIdentity *identity);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkTunerIdentity, ck_identity_clear)
CkTunerIdentity ck_identity_copy(const CkTunerIdentity *identity);

CkTunerIdentity ck_identity_read(const CkJson *object);
void ck_identity_write(const CkTunerIdentity *identity, CkJson *object);

/* `client` may be NULL. */
CkTunerIdentity ck_identity_of_program(const char *program, const char *module, const char *client);
CkTunerIdentity ck_identity_of_image_file(const char *path);

/* "Tensile" or "the benchmark client", whichever differs; NULL when their speeds may be compared.
 */
const char *ck_identity_difference(const CkTunerIdentity *a, const CkTunerIdentity *b);
/* "image 0a1b2c3d4e5f (commit 6789abcdef01)" */
char *ck_identity_describe(const CkTunerIdentity *identity);
