/* The JSON of `ck bench`. */
#pragma once

#include "bench/measure.h"

void ck_json_print_bench(const CkSides *sides, const CkBenchResult *result);
