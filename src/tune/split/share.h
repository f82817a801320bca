/* Decides which entries of ProblemSizes go into which task. */
#pragma once

#include "tune/split/config.h"

typedef struct {
    const CkConfigGroup *group;
    GArray *entries; /* of guint: places among the group's entries, rising, MinStride's included */
    double sizes;
    const CkYaml *node; /* the group's, with this share of its candidates */
    double kernels;
} CkShare;

/* Each gives an array of CkShare, group by group. */
/* Consecutive runs of `task_size` entries. */
GArray *ck_share_by_count(const CkConfig *config, guint task_size);
/* `tasks` shares of like cost; but at least one for each group, and at most one for each entry. */
GArray *ck_share_by_cost(const CkConfig *config, guint tasks);
/* The same, but each has all its group's sizes and a part of its candidates. */
GArray *ck_share_by_kernels(const CkConfig *config, guint tasks);
