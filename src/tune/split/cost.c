#include "tune/split/cost.h"

#include <math.h>

/* Keeps sums and products of counts finite. */
static const double most = 1e18;

/* How many of low, low + step, low + 2 step + grow... do not pass `high`; NAN when all of them.
 * Tensile always takes the first. */
static double count_steps(double low, double step, double grow, double high)
{
    if (low > high)
        return 1;
    const double slope = step - grow / 2;
    const double discriminant = slope * slope + 2 * grow * (high - low);
    if (grow <= 0 && (step <= 0 || discriminant <= 0))
        return NAN;
    return floor(grow == 0 ? (high - low) / step : (sqrt(discriminant) - slope) / grow) + 1;
}

static bool count_dimension(const CkYamlDoc *doc, const CkYaml *dimension, double *count,
                            GError **error)
{
    *count = 1;
    if (dimension->type == CK_YAML_INT)
        return true;
    const size_t length = ck_yaml_length(dimension);
    double numbers[4] = {0};
    bool sound = dimension->type == CK_YAML_LIST && length > 0 && length <= G_N_ELEMENTS(numbers);
    for (size_t i = 0; sound && i < length; i++) {
        numbers[i] = ck_yaml_double(dimension->items[i], NULL, NAN);
        sound = isfinite(numbers[i]);
    }
    if (!sound)
        return ck_yaml_fail(error, doc, dimension,
                            "an item of a Range must be an index or a list of one to four numbers");
    if (length > 1)
        *count = count_steps(numbers[0], numbers[length > 2], length == 4 ? numbers[2] : 0,
                             numbers[length - 1]);
    return !isnan(*count) || ck_yaml_fail(error, doc, dimension,
                                          "this range never reaches its end\n"
                                          "Write it as [low, step, high], with a step above 0.");
}

bool ck_cost_count_range(const CkYamlDoc *doc, const CkYaml *range, double *sizes, GError **error)
{
    if (range->type != CK_YAML_LIST || range->length == 0)
        return ck_yaml_fail(error, doc, range,
                            "a Range must be a list with an item for each index");
    *sizes = 1;
    for (size_t i = 0; i < range->length; i++) {
        double count = 1;
        if (!count_dimension(doc, range->items[i], &count, error))
            return false;
        *sizes = CLAMP(*sizes * count, 1, most);
    }
    return true;
}

static double count_choices(const CkYaml *values)
{
    return ck_yaml_is(values, CK_YAML_LIST) ? MAX(values->length, 1) : 1;
}

/* A parameter that is named again replaces its earlier values. */
static void collect_parameters(GHashTable *parameters, const CkYaml *list)
{
    for (size_t i = 0; i < ck_yaml_length(list); i++) {
        const CkYaml *item = ck_yaml_at(list, i);
        for (size_t j = 0; ck_yaml_key_at(item, j); j++)
            g_hash_table_insert(parameters, (gpointer)ck_yaml_key_at(item, j),
                                (gpointer)ck_yaml_at(item, j));
    }
}

double ck_cost_count_kernels(const CkYaml *group)
{
    g_autoptr(GHashTable) parameters = g_hash_table_new(g_str_hash, g_str_equal);
    collect_parameters(parameters, ck_yaml_get(group, "BenchmarkCommonParameters"));
    collect_parameters(parameters, ck_yaml_get(group, "ForkParameters"));

    double kernels = 1;
    const CkYaml *linked = g_hash_table_lookup(parameters, "Groups");
    g_hash_table_remove(parameters, "Groups");
    for (size_t i = 0; i < ck_yaml_length(linked); i++)
        kernels = fmin(kernels * count_choices(ck_yaml_at(linked, i)), most);
    g_autoptr(GList) lists = g_hash_table_get_values(parameters);
    for (const GList *values = lists; values; values = values->next)
        kernels = fmin(kernels * count_choices(values->data), most);
    return kernels + (double)ck_yaml_length(ck_yaml_get(group, "CustomKernels"));
}
