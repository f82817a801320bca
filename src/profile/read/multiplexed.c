#include "profile/read/multiplexed.h"

#include "base/text.h"

#include <math.h>

static double value_at(const GArray *counter, const GArray *rows, guint launch)
{
    const guint row = g_array_index(rows, guint, launch);
    return row < counter->len ? g_array_index(counter, double, row) : NAN;
}

/* The next launch from `from` on that has the counter, or their number. */
static guint next_recorded(const GArray *counter, const GArray *rows, guint from)
{
    while (from < rows->len && isnan(value_at(counter, rows, from)))
        from++;
    return from;
}

/* False when none of these launches has the counter. */
static bool fill_counter(GArray *counter, const GArray *rows)
{
    const guint first = next_recorded(counter, rows, 0);
    if (first == rows->len)
        return false;
    const guint second = next_recorded(counter, rows, first + 1);
    const guint round = second < rows->len ? second - first : rows->len;
    double value = value_at(counter, rows, first);
    for (guint launch = 0; launch < rows->len; launch++) {
        const guint source = launch - launch % round + first % round;
        if (source < rows->len && !isnan(value_at(counter, rows, source)))
            value = value_at(counter, rows, source);
        if (isnan(value_at(counter, rows, launch)))
            ck_counter_set(counter, g_array_index(rows, guint, launch), value);
    }
    return true;
}

/* A sum over some launches must not be divided by a sum over others, so all go or none. */
static void blank_counters(const GPtrArray *counters, const GArray *rows)
{
    for (guint c = 0; c < counters->len; c++)
        for (guint i = 0; i < rows->len; i++)
            ck_counter_set(counters->pdata[c], g_array_index(rows, guint, i), NAN);
}

void ck_multiplexed_fill(CkDispatches *dispatches, const char *name, GPtrArray *warnings)
{
    ck_dispatches_finish(dispatches);
    g_autoptr(GPtrArray) counters = g_ptr_array_new();
    g_autoptr(GList) all = g_hash_table_get_values(dispatches->counters);
    for (GList *counter = all; counter; counter = counter->next)
        g_ptr_array_add(counters, counter->data);
    g_autoptr(GHashTable) kinds = ck_dispatches_by_kind(dispatches);
    g_autoptr(GList) launches = g_hash_table_get_values(kinds);
    guint lacking = 0;
    for (GList *rows = launches; rows; rows = rows->next) {
        bool complete = true;
        for (guint c = 0; c < counters->len; c++)
            complete &= fill_counter(counters->pdata[c], rows->data);
        if (!complete) {
            blank_counters(counters, rows->data);
            lacking += ((GArray *)rows->data)->len;
        }
    }
    if (lacking)
        ck_strings_addf(warnings,
                        "%s: %u dispatches have no metrics, as their kernels were launched too "
                        "rarely for every set of counters to have its turn",
                        name, lacking);
}
