/* The sentences and cells of `ck bench`. The caller frees each. */
#pragma once

#include "bench/measure.h"

/* With both names, where they differ. */
char *ck_bench_label(const CkCase *item);
/* Empty when unknown. */
char *ck_bench_change(const CkJudgement *judgement);
char *ck_bench_interval(const CkJudgement *judgement);

/* The cases with this ck_case_outcome. */
guint ck_bench_count(const CkCases *cases, const char *outcome);

/* The result in one sentence. */
char *ck_bench_answer(const CkCases *cases);
/* What the answer leaves open, and what would settle it. Of strings. */
GPtrArray *ck_bench_caveats(const CkBenchResult *result);
