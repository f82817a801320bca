/* Turns the nested spans of one trace into self and total times. */
#pragma once

#include "compile_time/events.h"
#include "compile_time/ranking.h"

/* Threads are laid one after another on the timeline, this far apart, so their spans never nest. */
#define CK_TIMELINE_THREAD_LENGTH (2 * (uint64_t)CK_TIME_TRACE_TIME_LIMIT)

typedef struct {
    uint64_t start;
    uint64_t end;
    CkRanked *phase;
    CkRanked *subject; /* an instantiation, which has a family; a header; or NULL */
} CkSpan;

/* Charges the spans (CkSpan) to their entries, and reorders them. They may come in any order and
 * overlap partly: each moment belongs to the span that started last. Of two equal spans the
 * earlier in the array is the inner one, as clang writes an event when it ends. `passes` has
 * the pass of each thread. */
void ck_timeline_charge(GArray *spans, const CkPass *passes);
