/* How long a build will take yet. ninja tells only how many jobs are left, and theirs can be
 * seconds or hours, so this works out which they are, and what each took the last time. */
#pragma once

#include "sched/history.h"
#include "sched/report.h"
#include "tree/tree.h"

/* Reading a larger build.ninja would keep the scheduler from its watch. */
#define CK_FORECAST_MAX_MANIFEST_BYTES ((off_t)128 * 1024 * 1024)

typedef struct CkForecast CkForecast;

/* Call just before ninja starts. `targets` holds strings. All is borrowed but that array. */
CkForecast *ck_forecast_new(const CkTree *tree, const GPtrArray *targets, const CkHistory *history,
                            unsigned jobs);
void ck_forecast_free(CkForecast *forecast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkForecast, ck_forecast_free)

/* Negative when it cannot be told: ninja has other jobs left than were foreseen, their times are
 * unknown, or the build is not keeping to them. */
double ck_forecast_seconds_left(CkForecast *forecast, const CkSchedProgress *progress);
