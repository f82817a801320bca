/* What to try, for the findings that an analysis clearly shows. */
#pragma once

#include "compile_time/costs.h"

typedef struct {
    char *subject; /* such as a file, template or header */
    char *finding;
    const char *cure;
} CkAdvice;

/* Of CkAdvice, each kind at most once; empty when nothing stands out. */
GArray *ck_costs_advice(const CkCosts *costs);
