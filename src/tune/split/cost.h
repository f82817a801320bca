/* What tuning costs: each candidate kernel is timed on each size. Counts are doubles, since their
 * products can outgrow any integer. */
#pragma once

#include "format/yaml.h"

/* The sizes in the value of a Range. Fails on one that is malformed or never ends. */
bool ck_cost_count_range(const CkYamlDoc *doc, const CkYaml *range, double *sizes, GError **error);

/* The candidate kernels of a group, which may be NULL; at least 1. */
double ck_cost_count_kernels(const CkYaml *group);
