#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool force;   /* a later file's row wins even when it is slower */
    bool no_trim; /* keep the leading dimensions in sizes */
    bool tags;    /* keep a row for each kind of solution that a size has */
    /* Tensile's rules: trim the base too, drop its unused solutions, and ignore assertions. */
    bool prune;
    bool no_eff; /* store 0.0 as the speed of the rows that are merged in */
    /* For the tuned files that do not state their own. */
    int64_t cu_count; /* 0 sets none */
    bool sets_is_apu;
    bool is_apu;
} CkMergeOptions;
