#include "profile/metrics/evaluate.h"
#include "profile/metrics/variables.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(CkDispatches) dispatches = ck_dispatches_new();
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint row = 0; row < size % 4; row++) {
        g_array_append_val(rows, row);
        ck_counter_set(ck_dispatches_counter(dispatches, "A"), row, row);
    }
    g_autoptr(GHashTable) system = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) variables = ck_variables_new(system, CK_PER_CYCLE);
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(CkFormula) formula = ck_formula_parse(text, NULL, variables, NULL);
    if (formula) {
        double spread[CK_SPREAD_VALUES];
        ck_evaluate(formula, dispatches, rows);
        ck_evaluate_spread(formula, dispatches, rows, spread);
    }
    return 0;
}
