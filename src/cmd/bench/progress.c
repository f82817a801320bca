#include "base/text.h"
#include "cli/live.h"
#include "cmd/bench/report.h"
#include "cmd/bench/wording.h"

#include <math.h>

enum {
    MOST_LINES = 8,
    GAUGE_HALF = 10,     /* cells on each side of zero */
    FIGURE_COLUMNS = 52, /* of a line, after the name */
};

/* The interval on a scale from -5 to +5 thresholds, or as far as the change needs. */
static char *draw_gauge(const CkJudgement *judgement, double threshold)
{
    const double cell = fmax(fmax(5 * threshold, 1), 1.5 * fabs(judgement->change)) / GAUGE_HALF;
    GString *gauge = g_string_new(NULL);
    for (int i = -GAUGE_HALF; i <= GAUGE_HALF; i++) {
        const bool inside =
            !(judgement->low > (i + 0.5) * cell || judgement->high < (i - 0.5) * cell);
        g_string_append(gauge, inside ? (i == 0 ? "╋" : "━") : (i == 0 ? "┊" : "·"));
    }
    return g_string_free(gauge, FALSE);
}

static void add_line(GPtrArray *lines, const CkCases *cases, const CkCase *item)
{
    const unsigned columns = ck_live_columns();
    g_autofree char *gauge = draw_gauge(&item->judgement, cases->criteria.threshold);
    g_autofree char *interval = ck_bench_interval(&item->judgement);
    g_autofree char *figure = cases->criteria.compares
                                  ? ck_bench_change(&item->judgement)
                                  : ck_format_seconds(item->time[CK_AFTER] / 1e9);
    g_autofree char *name =
        ck_ellipsize(ck_case_name(item), MAX(columns, FIGURE_COLUMNS + 10) - FIGURE_COLUMNS);
    ck_strings_addf(lines, "%s %8s  %-16s  %s", gauge, figure, interval, name);
}

void ck_bench_show_progress(const CkBenchResult *result)
{
    const CkCases *cases = result->cases;
    g_autoptr(GPtrArray) lines = ck_strings_new();
    g_autofree char *clock = ck_live_clock(result->seconds);
    if (cases)
        ck_strings_addf(lines, "Run %u, %s. Ctrl-C prints what is known.", cases->runs + 1, clock);
    else
        ck_strings_addf(lines, "Warming up, %s", clock);
    for (int settled = 0; cases && settled < 2; settled++) {
        for (guint i = 0; i < cases->all->len && lines->len < MOST_LINES; i++) {
            const CkCase *item = cases->all->pdata[i];
            if (!isnan(item->judgement.change) && ck_case_is_settled(cases, item) == settled)
                add_line(lines, cases, item);
        }
    }
    ck_live_show(lines);
}
