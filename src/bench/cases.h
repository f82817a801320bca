/* The cases of a benchmark, paired by name across runs, and what their times allow one to say. In
 * each array of two, the side before comes first. A single command is the side after. */
#pragma once

#include "base/error.h"
#include "bench/figure.h"
#include "stats/verdict.h"

enum {
    CK_BEFORE,
    CK_AFTER,
};

enum {
    CK_BENCH_DEFAULT_MAX_RUNS = 50,
    /* A timer's ticks can make fewer runs agree by chance. */
    CK_BENCH_FEWEST_RUNS = 5,
};

/* The chance that any interval of a benchmark ever misses. */
#define CK_BENCH_RISK 0.01

/* Why more runs would not bring a verdict. */
typedef enum {
    CK_OBSTACLE_NONE,
    CK_OBSTACLE_ONE_SIDE, /* it was added or removed */
    CK_OBSTACLE_MISSING,  /* from some runs */
    CK_OBSTACLE_NO_TIME,  /* zero, negative or no number */
    CK_OBSTACLE_DIGITS,   /* too few were printed */
} CkObstacle;

typedef struct {
    char *names[2];     /* NULL on a side that lacks it */
    GArray *figures[2]; /* of CkFigure: one for each run that printed it */
    GArray *times[2];   /* of double: those in ns, as exact as they can be made */
    double time[2];     /* their geometric mean; NAN when there is none */

    /* With one command, its interval is that of the time itself, in percent of it. */
    CkJudgement judgement;
    double deviation; /* of one pair's log ratio */
    double rounding;  /* what printing adds to the interval of that */
    CkObstacle obstacle;
} CkCase;

typedef struct {
    bool compares;
    double threshold; /* percent */
    double limit;     /* of the gate, in percent; INFINITY for none */
} CkCriteria;

typedef struct {
    CkCriteria criteria;
    GPtrArray *all; /* of CkCase */
    guint runs;     /* of each side, without the warm-up */
    char *doubt;    /* why no verdict can be trusted, or NULL */
    bool silent[2]; /* private from here on */
    GHashTable *by_name[2];
} CkCases;

/* `warm_ups` say which cases there are. Their times do not count. */
CkCases *ck_cases_new(CkCriteria criteria, CkReading *const warm_ups[2]);
void ck_cases_free(CkCases *cases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkCases, ck_cases_free)

/* Adds one run of each side, and judges again. */
void ck_cases_add(CkCases *cases, CkReading *const readings[2]);
/* Makes every verdict "unsure". Of several reasons, the first stands. */
void ck_cases_doubt(CkCases *cases, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The side that goes first in a pair, counted from 0. */
int ck_bench_first_side(guint pair);

/* Whether more runs would add nothing to the answer. */
bool ck_case_is_settled(const CkCases *cases, const CkCase *item);
bool ck_cases_are_settled(const CkCases *cases);
/* How many runs of each side would settle it, if times stay as they were; 0 for too many to say. */
guint ck_case_runs_needed(const CkCases *cases, const CkCase *item);

/* The name after, if it has one. */
const char *ck_case_name(const CkCase *item);
/* The name of its verdict, or "added" or "removed". */
const char *ck_case_outcome(const CkCase *item);

/* Fails with status 2 unless every case was shown to be within the limit. */
bool ck_cases_check_limit(const CkCases *cases, GError **error);
