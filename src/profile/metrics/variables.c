#include "profile/metrics/variables.h"

#include <math.h>
#include <stdbool.h>

const char *const ck_normalization_names[] = {
    "per_kernel", "per_wave", "per_cycle", "per_second", NULL,
};

static const char *const denominators[] = {
    [CK_PER_KERNEL] = "1",
    [CK_PER_WAVE] = "SQ_WAVES",
    [CK_PER_CYCLE] = "$GRBM_GUI_ACTIVE_PER_XCD",
    [CK_PER_SECOND] = "$duration / 1e9",
};

static const char *const derived[][2] = {
    {"duration", "End_Timestamp - Start_Timestamp"},
    {"GRBM_GUI_ACTIVE_PER_XCD", "GRBM_GUI_ACTIVE / $num_xcd"},
    {"GRBM_COUNT_PER_XCD", "GRBM_COUNT / $num_xcd"},
    {"GRBM_SPI_BUSY_PER_XCD", "GRBM_SPI_BUSY / $num_xcd"},
    {"busy_simds", "ROUND(AVG(4 * SQ_BUSY_CU_CYCLES / $GRBM_GUI_ACTIVE_PER_XCD), 0)"},
    {"numActiveCUs", "TO_INT(MIN($busy_simds / $max_waves_per_cu * 8"
                     " + MIN($busy_simds % $max_waves_per_cu, 8), $cu_per_gpu))"},
    {"kernelBusyCycles", "ROUND(AVG($duration / 1000 * $max_sclk), 0)"},
    {"hbmBandwidth", "$max_mclk / 1000 * 32 * $num_hbm_channels"},
};

static void define(GHashTable *variables, const char *name, const char *formula)
{
    g_hash_table_insert(variables, g_strdup(name), g_strdup(formula));
}

static void define_numbers(GHashTable *variables, GHashTable *system)
{
    GHashTableIter iter;
    void *name = NULL;
    void *text = NULL;
    g_hash_table_iter_init(&iter, system);
    while (g_hash_table_iter_next(&iter, &name, &text)) {
        char *end = NULL;
        const double number = g_ascii_strtod(text, &end);
        if (g_ascii_isdigit(*(const char *)text) && !*end && isfinite(number))
            define(variables, name, text);
    }
}

/* The profiler's versions record the memory's width or bandwidth under different names. */
static void bridge_versions(GHashTable *variables)
{
    const bool has_old_name = g_hash_table_contains(variables, "num_hbm_channels");
    const bool has_new_name = g_hash_table_contains(variables, "num_memory_channels");
    if (has_old_name && !has_new_name)
        define(variables, "num_memory_channels", "$num_hbm_channels");
    if (has_new_name && !has_old_name)
        define(variables, "num_hbm_channels", "$num_memory_channels");
    if (!g_hash_table_contains(variables, "hbm_bw"))
        define(variables, "hbm_bw", "$hbmBandwidth");
    else if (!has_old_name && !has_new_name)
        define(variables, "hbmBandwidth", "$hbm_bw");
}

GHashTable *ck_variables_new(GHashTable *system, CkNormalization normalization)
{
    GHashTable *variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    define_numbers(variables, system);
    for (size_t i = 0; i < G_N_ELEMENTS(derived); i++)
        define(variables, derived[i][0], derived[i][1]);
    define(variables, "denom", denominators[normalization]);
    bridge_versions(variables);
    return variables;
}

void ck_variables_average_by_sums(GHashTable *variables)
{
    define(variables, "busy_simds",
           "ROUND(SUM(4 * SQ_BUSY_CU_CYCLES) / SUM($GRBM_GUI_ACTIVE_PER_XCD), 0)");
}
