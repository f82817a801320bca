/* The table of the counters that someone chose by name, when recording or when reading. */
#pragma once

#include "profile/metrics/metrics.h"

/* `counters` holds their names. */
void ck_recorded_counters_load(const GPtrArray *counters, CkMetrics *metrics);
