/* A failed compile on one screen: its first error, and the user's lines that led to it. */
#pragma once

#include "builder/failure.h"

/* Whole lines, of which only paths can be wider than `columns`. The failure has a first error. The
 * caller frees the text. */
char *ck_failure_digest(const CkFailure *failure, unsigned columns, bool colour);
