/* The metric tables of a report, with their formulas and without values. */
#pragma once

#include "profile/metrics/blocks.h"
#include "profile/metrics/evaluate.h"
#include "profile/metrics/variables.h"

#define CK_MAX_METRICS 100000

typedef struct {
    CkMetricId id;
    char *name;
    char *unit;          /* may be "" */
    GPtrArray *labels;   /* one for each of the table's label titles */
    GPtrArray *formulas; /* of CkFormula or NULL: one for each value title, or one to spread */
    guint first_value;   /* where its values stand among those of all metrics */
} CkMetric;

typedef struct {
    CkMetricId id;
    char *title;
    GPtrArray *label_titles; /* columns of text besides the name and unit */
    GPtrArray *value_titles;
    bool spreads;       /* the values are those of ck_evaluate_spread */
    GPtrArray *metrics; /* of CkMetric: those that were asked for */
    int rows;           /* defined so far, asked for or not */
} CkMetricTable;

typedef struct {
    GPtrArray *tables; /* of CkMetricTable */
    guint value_count;
    guint metric_count;
    GArray *blocks;         /* what was asked for */
    const GPtrArray *names; /* borrowed; unless NULL, only metrics with these are asked for */
    CkNormalization normalization;
    GHashTable *variables;
    GPtrArray *warnings;
} CkMetrics;

/* Keeps a reference to `blocks` and `warnings`. */
CkMetrics *ck_metrics_new(GArray *blocks, GHashTable *system, CkNormalization normalization,
                          GPtrArray *warnings);
void ck_metrics_free(CkMetrics *metrics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkMetrics, ck_metrics_free)

/* Each gives NULL for what was not asked for. A table's titles come before its metrics. */
CkMetricTable *ck_metrics_add_table(CkMetrics *metrics, int block, int number, const char *title);
CkMetric *ck_metrics_add(CkMetrics *metrics, CkMetricTable *table, const char *name);
/* A formula that cannot be read gives a warning that names `origin`, and has no value. */
void ck_metric_add_formula(CkMetrics *metrics, CkMetric *metric, const char *text,
                           const char *level, const char *origin);
/* "(Cycles + $normUnit)" reads as "Cycles per kernel". */
void ck_metric_set_unit(const CkMetrics *metrics, CkMetric *metric, const char *text);
/* Drops empty tables and sorts the rest. */
void ck_metrics_finish(CkMetrics *metrics);

bool ck_metrics_have_name(const CkMetrics *metrics, const char *name);
/* The first of the blocks asked for that no metric belongs to, or NULL. */
const CkMetricId *ck_metrics_find_undefined(const CkMetrics *metrics);
/* Adds the names of the counters that they read to a set. */
void ck_metrics_list_counters(const CkMetrics *metrics, GHashTable *names);

/* All `value_count` values over `rows` (of guint). The caller frees them. */
double *ck_metrics_evaluate(const CkMetrics *metrics, const CkDispatches *dispatches,
                            const GArray *rows);
