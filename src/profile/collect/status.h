/* Whether profiles can be recorded here. */
#pragma once

#include "profile/collect/profiler.h"

typedef struct {
    CkProfiler *profiler; /* NULL when there is none */
    bool ready;
    char *state;    /* "ready", or what is missing */
    guint profiles; /* saved ones */
} CkProfilerStatus;

CkProfilerStatus ck_profiler_status(const CkProfilePlaces *places);
void ck_profiler_status_clear(CkProfilerStatus *status);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkProfilerStatus, ck_profiler_status_clear)
