/* A hash of 64 bits, several times as fast as GLib's MD5, for libraries with gigabytes of code.
 * Saved baselines hold its results, so it must never change. */
#pragma once

#include "format/bytes.h"

/* It starts as {0}. */
typedef struct {
    uint64_t value;
} CkSum;

void ck_sum_number(CkSum *sum, uint64_t number);
/* Their length counts too. */
void ck_sum_bytes(CkSum *sum, CkBytes bytes);
