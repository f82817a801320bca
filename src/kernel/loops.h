/* Finds a kernel's hot loop in its flow of control, since a backward branch need not be a loop. */
#pragma once

#include "kernel/assembly.h"

/* Marks and counts the innermost loop with the most matrix instructions; if no loop has any, the
 * largest innermost one. Inner loops without matrix instructions, such as a wait on a barrier, are
 * part of a loop that has some. */
CkLoop ck_assembly_mark_hot_loop(CkAssembly *assembly);
