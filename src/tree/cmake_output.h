/* What CMake prints while it configures: a few warnings and errors, among hundreds of remarks. */
#pragma once

#include "base/proc.h"
#include "tree/tree.h"

#define CK_TREE_CONFIGURE_LOG CK_TREE_STATE_DIR "/configure.log"

/* Whether `line` is part of a warning or an error. `*inside` starts false, and carries on from
 * line to line. */
bool ck_cmake_line_is_problem(const char *line, bool *inside);

/* Shows the latest remark in place of the one before. NULL takes it away. */
typedef void (*CkRemarkFunc)(const char *line);

/* As ck_proc_run, but only warnings and errors stay on stderr, and all goes to the log. */
bool ck_cmake_run_briefly(const CkTree *tree, CkProc *cmake, CkRemarkFunc show_remark,
                          GError **error);
