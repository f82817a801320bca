/* What CMake prints while it configures: a few warnings and errors, among hundreds of remarks. */
#pragma once

#include "base/proc.h"
#include "tree/tree.h"

#define CK_TREE_CONFIGURE_LOG CK_TREE_STATE_DIR "/configure.log"

/* What carries on from line to line. It starts as {0}. */
typedef struct {
    bool in_problem;
    bool in_paragraph;
} CkCmakeLines;

/* Whether `line` is part of a warning or an error. */
bool ck_cmake_line_is_problem(const char *line, CkCmakeLines *lines);

/* Shows the latest remark in place of the one before. NULL takes it away. */
typedef void (*CkRemarkFunc)(const char *line);

/* As ck_proc_run, but only warnings and errors stay on stderr, and all goes to the log. */
bool ck_cmake_run_briefly(const CkTree *tree, CkProc *cmake, CkRemarkFunc show_remark,
                          GError **error);
/* As ck_proc_run. What does not go to a terminal goes to the log as well. */
bool ck_cmake_run_in_full(const CkTree *tree, CkProc *cmake, GError **error);
