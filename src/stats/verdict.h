/* Whether a time changed, judged by the spread between the samples of each side. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* With fewer samples on a side, no ordering of them is unlikely enough to prove a change. */
#define CK_VERDICT_MIN_SAMPLES 4
/* Two runs of one program drift by a percent or so, which their samples do not reveal. */
#define CK_VERDICT_DEFAULT_THRESHOLD 2.0
/* An interval that holds no change, but also one of this many percent, proves nothing. */
#define CK_VERDICT_VAGUE_PERCENT 15.0

typedef enum {
    CK_VERDICT_FASTER,
    CK_VERDICT_SLOWER,
    CK_VERDICT_SAME,
    CK_VERDICT_UNSURE,
    CK_VERDICT_COUNT,
} CkVerdict;

const char *ck_verdict_name(CkVerdict verdict);
/* Faster or slower. */
bool ck_verdict_is_change(CkVerdict verdict);

typedef struct {
    double duration; /* one that is not positive and finite is left out */
    double size;     /* of the work, such as a launch's grid: like is compared with like */
} CkSample;

/* Changes are in percent of the time before, and NAN when unknown. */
typedef struct {
    CkVerdict verdict;
    double change;
    double low, high;
    double confidence; /* of the interval, from 0 to 1 */
    guint used[2];     /* samples that counted, before and after */
    guint warm_up[2];  /* slow first ones that did not */
} CkJudgement;

/* `before` and `after` are of CkSample, in the order in which they were taken. Changes of less than
 * `threshold` percent count as none. */
CkJudgement ck_judge(const GArray *before, const GArray *after, double threshold);
