/* Whether a kernel's time changed between two runs, judged by the spread between its dispatches. */
#pragma once

#include "profile/read/dispatches.h"

/* With fewer dispatches on a side, no ordering of them is unlikely enough to prove a change. */
#define CK_VERDICT_MIN_SAMPLES 4
/* Two runs of one program drift by a percent or so, which their dispatches do not reveal. */
#define CK_VERDICT_DEFAULT_THRESHOLD 2.0
/* An interval that holds no change, but also one of this many percent, proves nothing. */
#define CK_VERDICT_VAGUE_PERCENT 15.0

typedef enum {
    CK_VERDICT_FASTER,
    CK_VERDICT_SLOWER,
    CK_VERDICT_SAME,
    CK_VERDICT_UNSURE,
    CK_VERDICT_ADDED,
    CK_VERDICT_REMOVED,
} CkVerdict;

const char *ck_verdict_name(CkVerdict verdict);
/* Faster or slower. */
bool ck_verdict_is_change(CkVerdict verdict);

/* Changes are in percent of the time before, and NAN when unknown. */
typedef struct {
    CkVerdict verdict;
    double change;
    double low, high;
    double confidence; /* of the interval, from 0 to 1 */
    guint used[2];     /* dispatches that counted, before and after */
    guint warm_up[2];  /* slow first ones that did not */
} CkJudgement;

/* `before` and `after` are of CkDispatch, in the order of their launch. Changes of less than
 * `threshold` percent count as none. */
CkJudgement ck_judge(const GArray *before, const GArray *after, double threshold);
