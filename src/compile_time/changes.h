/* What differs between two analyses. */
#pragma once

#include "compile_time/ranking.h"

typedef struct {
    const char *name; /* borrowed from a ranking */
    CkCost before;    /* all 0 for a new name */
    CkCost after;     /* all 0 for one that is gone */
} CkCostChange;

double ck_cost_change_us(const CkCostChange *change);

/* At most `limit` CkCostChange items, the largest change in self time first, up or down. */
GArray *ck_ranking_changes(const CkRanking *before, const CkRanking *after, CkPass pass,
                           guint limit);
