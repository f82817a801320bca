/* A build as a person sees it: the live display, and the summary at its end. */
#pragma once

#include "builder/ninja.h"
#include "tree/cmake_output.h"

/* The live display where the output goes to a terminal, else plain lines. */
const CkBuildView *ck_build_view(bool to_stderr);

/* Likewise one live line for CMake's remarks, else NULL. */
CkRemarkFunc ck_configure_view(bool to_stderr);
