/* A build as a person sees it: the live display, and the summary at its end. */
#pragma once

#include "builder/ninja.h"

extern const CkBuildView ck_build_live_view;

/* Erases the live display, if there is one. */
void ck_build_view_close(void);

/* Prints to stderr; nothing for a build that had no work. */
void ck_build_view_summary(const CkNinjaResult *result);
