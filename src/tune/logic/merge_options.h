#pragma once

#include <stdbool.h>

typedef struct {
    bool force;   /* a later file's row wins even when it is slower */
    bool no_trim; /* keep the leading dimensions in sizes */
    bool tags;    /* keep a row for each kind of solution that a size has */
    /* Copy a file to NAME.orig before replacing it, if it is no input and would lose something. */
    bool keep_replaced;
} CkMergeOptions;
