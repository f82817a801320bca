/* Keeps ninja from trusting what a failed or killed job left behind. Ninja takes an output as good
 * if it is newer than its inputs and .ninja_log has its command, however old that entry is. */
#pragma once

#include "tree/tree.h"

/* Call before ninja starts. Leaves a note in the tree, which outlives a killed ck. */
bool ck_ninja_log_begin(const CkTree *tree, GError **error);

/* Call when all jobs have gone. Unless ninja `succeeded`, marks in its log each output that was
 * written since the note but not finished. Does nothing where there is no note. */
bool ck_ninja_log_end(const CkTree *tree, bool succeeded, GError **error);
