/* A kernel's hash: its functions and what they refer to, with each address replaced by what is
 * there, so that it does not depend on the layout. */
#pragma once

#include "kernel/image.h"

/* Feeds `sum` what is at `place`, which `function` refers to, and gives a name for it. A function
 * that is there, or that the data there points to, becomes a callee. */
CkReference ck_image_describe(CkImage *image, CkFunction *function, CkPlace place, CkSum *sum);
/* Does that for what the linker or loader will fill in within `length` bytes from `place`. */
void ck_image_describe_relocations(CkImage *image, CkFunction *function, CkPlace place,
                                   uint64_t length, CkSum *sum);
/* Does that for the variables with an initial value that start there, in whatever order. It is for
 * code that may read any of them. */
void ck_image_describe_initialised(CkImage *image, CkFunction *function, CkPlace place,
                                   uint64_t length, CkSum *sum);
/* The same for all data there, with or without a symbol, except string literals. */
void ck_image_describe_tables(CkImage *image, CkFunction *function, CkPlace place, uint64_t length,
                              CkSum *sum);
/* Has the hash cover all within `reach` too. */
void ck_function_may_reach(CkFunction *function, CkReach reach);
/* Whether NVIDIA's driver supplies it. */
bool ck_is_system_function(const char *name);

/* The kernel, and then all that it can call, of borrowed CkFunction. NULL when it has no code. */
GPtrArray *ck_image_functions_of(CkImage *image, const char *kernel);
/* Sets the kernel's hash and size from the latest such list. `settings` count as code. */
void ck_image_hash(CkImage *image, const GPtrArray *functions, CkSum settings, CkKernel *kernel);
