/* Whether a time changed, judged by the spread between the samples of each side. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* With fewer samples on a side, no ordering of them is unlikely enough to prove a change. */
#define CK_VERDICT_MIN_SAMPLES 4
/* Two runs of one program drift by a percent or so, which their samples do not reveal. */
#define CK_VERDICT_DEFAULT_THRESHOLD 2.0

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
    double total;      /* the change in the sum of all samples */
    bool total_grew;   /* by more than the threshold, which alone made the verdict "unsure" */
    /* How much the slow first samples after add, beyond those in their places before. `high`
     * includes it. */
    double early;
    bool early_grew; /* that alone made the verdict "unsure" */
} CkJudgement;

/* What the change and its interval allow one to say. Changes of less than `threshold` percent count
 * as none, and "same" rules out any larger. */
CkVerdict ck_verdict_of(const CkJudgement *judgement, double threshold);

typedef enum {
    CK_GATE_WITHIN, /* a slowdown beyond the limit is ruled out */
    CK_GATE_OVER,
    CK_GATE_UNDECIDED,
} CkGate;

/* `limit` is in percent. */
CkGate ck_gate_of(const CkJudgement *judgement, double limit);

/* `before` and `after` are of CkSample, in the order in which they were taken, each by one
 * process. */
CkJudgement ck_judge(const GArray *before, const GArray *after, double threshold);
