/* What a benchmark program prints, through to the verdicts. */
#include "bench/cases.h"
#include "bench/read.h"

#include <math.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = size ? g_strndup((const char *)data, size) : g_strdup("");
    g_autoptr(CkReading) reading = ck_bench_read(text, NULL, NULL);
    if (!reading)
        return 0;
    CkReading *const both[] = {reading, reading};
    g_autoptr(CkCases) cases = ck_cases_new((CkCriteria){true, 2, INFINITY}, both);
    for (int run = 0; run < CK_BENCH_FEWEST_RUNS; run++)
        ck_cases_add(cases, both);
    for (guint i = 0; i < cases->all->len; i++)
        g_assert_false(ck_verdict_is_change(((CkCase *)cases->all->pdata[i])->judgement.verdict));
    return 0;
}
