/* The text of a tuning image's Containerfile and scripts. */
#pragma once

#include "tune/image/source.h"

/* What the Containerfile expects in its build context. */
#define CK_CONTEXT_TENSILE "Tensile"
#define CK_CONTEXT_SOURCE "source" /* with a client command only */
#define CK_CONTEXT_CLIENT "tensile_client"
#define CK_CONTEXT_ENTRY_POINT "run.sh"
#define CK_CONTEXT_PYTHON "python" /* with requirements.txt, install.sh and module.sh */

extern const char ck_entry_point_script[];
extern const char ck_python_install_script[];
/* module.sh for a source with rocisa. For others it is empty. */
extern const char ck_python_module_script[];

/* `ref` and `client_command` may be NULL. The caller frees the text. */
char *ck_containerfile(const char *base, const CkImageSource *source, const char *ref,
                       const char *client_command);
