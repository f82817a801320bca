#include "profile/metrics/figures.h"

#include "base/text.h"
#include "profile/metrics/evaluate.h"
#include "profile/metrics/variables.h"
#include "profile/read/ncu_csv.h"

#include <math.h>

/* Of a figure's rules the first with a value counts, except as is_better says. Ends with {0}. */
typedef struct {
    CkFigure figure;
    const char *formula; /* for one dispatch */
    const char *label;
} Rule;

#define NVIDIA_SM CK_NCU_PEAK("sm__throughput")
#define NVIDIA_L1 CK_NCU_PEAK("l1tex__throughput")
/* Threads that all read one address use little of a sector too, but need only that one. */
#define NVIDIA_SCATTERED(op) \
    CK_NCU_BYTES_USED(op) " if " CK_NCU_SECTORS(op) " > 4 * " CK_NCU_REQUESTS(op) " else None"

static const Rule nvidia_rules[] = {
    {CK_FIGURE_DRAM, CK_NCU_PEAK("dram__throughput")},
    {CK_FIGURE_L2, CK_NCU_PEAK("lts__throughput")},
    {CK_FIGURE_L1, NVIDIA_L1},
    {CK_FIGURE_L1, "l1tex__throughput.avg.pct_of_peak_sustained_active * sm__cycles_active.avg"
                   " / gpc__cycles_elapsed.max"},
    {CK_FIGURE_LDS, CK_NCU_SHARED_BUSY},
    {CK_FIGURE_COMPUTE, CK_NCU_PEAK("sm__issue_active"), "instruction issue"},
    {CK_FIGURE_COMPUTE, CK_NCU_PEAK("sm__pipe_tensor_cycles_active"), "the tensor pipe"},
    {CK_FIGURE_COMPUTE, CK_NCU_PEAK("sm__pipe_fma_cycles_active"), "the FMA pipe"},
    {CK_FIGURE_COMPUTE, CK_NCU_PEAK("sm__pipe_alu_cycles_active"), "the integer pipe"},
    {CK_FIGURE_COMPUTE, CK_NCU_PEAK("sm__pipe_fp64_cycles_active"), "the FP64 pipe"},
    {CK_FIGURE_COMPUTE, CK_NCU_PEAK("sm__inst_executed_pipe_xu"), "the special-function pipe"},
    {CK_FIGURE_SM, NVIDIA_SM},
    {CK_FIGURE_FILL, "100 * launch__waves_per_multiprocessor"},
    {CK_FIGURE_OCCUPANCY, "sm__warps_active.avg.pct_of_peak_sustained_active"},
    {CK_FIGURE_MOST_OCCUPANCY, "sm__maximum_warps_per_active_cycle_pct"},
    {CK_FIGURE_RESIDENT, "launch__occupancy_limit_warps", "the workgroup's size"},
    {CK_FIGURE_RESIDENT, "launch__occupancy_limit_blocks", "the workgroup's small size"},
    {CK_FIGURE_RESIDENT, "launch__occupancy_limit_registers", "registers"},
    {CK_FIGURE_RESIDENT, "launch__occupancy_limit_shared_mem", "shared memory"},
    {CK_FIGURE_WAITING, CK_NCU_WAITING("long_scoreboard"), "for global memory"},
    {CK_FIGURE_WAITING, CK_NCU_WAITING("short_scoreboard"), "for shared memory"},
    {CK_FIGURE_WAITING, CK_NCU_WAITING("barrier"), "at barriers"},
    {CK_FIGURE_LDS_BYTES,
     "launch__shared_mem_per_block_static + launch__shared_mem_per_block_dynamic"},
    {CK_FIGURE_LOAD_BYTES, NVIDIA_SCATTERED("ld")},
    {CK_FIGURE_STORE_BYTES, NVIDIA_SCATTERED("st")},
    {CK_FIGURE_REPLAY_TIME, CK_NCU_REPLAY_DURATION},
    {0},
};

#define AMD_WRITTEN(unit) "32 * (" unit "_WRREQ_sum + " unit "_WRREQ_64B_sum)"
#define AMD_READ(unit) "64 * " unit "_RDREQ_sum - 32 * " unit "_RDREQ_32B_sum"
#define AMD_DRAM(bytes) "100 * (" bytes ") / $duration / $dram_peak if $dram_peak > 0 else None"
#define AMD_BUSY(cycles) "MIN(100 * " cycles " / $cycles / $cu_per_gpu, 100)"

static const Rule amd_rules[] = {
    /* Reads of 128 bytes are counted apart, under another name on each generation. */
    {CK_FIGURE_DRAM,
     AMD_DRAM(AMD_READ("TCC_EA0") " + 64 * TCC_EA0_RDREQ_128B_sum + " AMD_WRITTEN("TCC_EA0"))},
    {CK_FIGURE_DRAM,
     AMD_DRAM(AMD_READ("TCC_EA0") " + 64 * TCC_BUBBLE_sum + " AMD_WRITTEN("TCC_EA0"))},
    {CK_FIGURE_DRAM, AMD_DRAM(AMD_READ("TCC_EA") " + " AMD_WRITTEN("TCC_EA"))},
    {CK_FIGURE_L2, "100 * TCC_REQ_sum / $cycles / ($total_l2_chan * $dies / $num_xcd)"},
    {CK_FIGURE_L1, AMD_BUSY("TA_TA_BUSY_sum")},
    {CK_FIGURE_LDS, AMD_BUSY("SQ_LDS_IDX_ACTIVE")},
    {CK_FIGURE_COMPUTE, AMD_BUSY("SQ_ACTIVE_INST_VALU"), "the vector ALU"},
    {CK_FIGURE_COMPUTE, AMD_BUSY("SQ_VALU_MFMA_BUSY_CYCLES / 4"), "the matrix pipe"},
    {CK_FIGURE_COMPUTE, AMD_BUSY("SQ_ACTIVE_INST_SCA"), "the scalar ALU"},
    {CK_FIGURE_FILL, "100 * Grid_Size / Workgroup_Size / $cu_per_gpu / $resident"},
    {CK_FIGURE_OCCUPANCY, "MIN(400 * SQ_WAVE_CYCLES / SQ_BUSY_CU_CYCLES / $max_waves_per_cu, 100)"},
    {CK_FIGURE_MOST_OCCUPANCY, "100 * $resident * $waves / $max_waves_per_cu"},
    {CK_FIGURE_RESIDENT, "$by_waves", "the workgroup's size"},
    {CK_FIGURE_RESIDENT, "$by_registers", "registers"},
    {CK_FIGURE_RESIDENT, "$by_lds", "LDS"},
    {CK_FIGURE_WAITING, "MIN(100 * SQ_WAIT_ANY / SQ_WAVE_CYCLES, 100)",
     "for memory or at barriers"},
    {CK_FIGURE_L1_ACCESSES, "TCP_TOTAL_CACHE_ACCESSES_sum / TA_TOTAL_WAVEFRONTS_sum"},
    {0},
};

/* The start of the architectures' names, a variable, and its formula. A later row wins. */
static const char *const amd_variables[][3] = {
    {"", "dies", "$num_xcd"},
    /* ROCm 6.4 records an MI325X with all its CUs, but with the rest of only one die. */
    {"gfx94", "dies", "MAX($num_xcd, TO_INT(($cu_per_gpu + 37) / 38))"},
    {"", "dram_peak", "$hbm_bw * $dies / $num_xcd"},
    /* The count of active cycles runs on while the profiler works, which swamps a short launch. */
    {"", "cycles",
     "MIN(GRBM_GUI_ACTIVE / $dies, $duration * $max_sclk / 1000) if $max_sclk > 0"
     " else GRBM_GUI_ACTIVE / $dies"},
    {"", "waves", "TO_INT((Workgroup_Size + 63) / 64)"},
    {"", "waves_per_simd", "TO_INT(512 / (Arch_VGPR + Accum_VGPR))"},
    {"gfx908", "waves_per_simd", "TO_INT(256 / MAX(Arch_VGPR, Accum_VGPR))"},
    {"", "lds_size", "65536"},
    {"gfx950", "lds_size", "163840"},
    {"", "by_waves", "TO_INT($max_waves_per_cu / $waves)"},
    {"", "by_registers", "MAX(TO_INT(4 * $waves_per_simd / $waves), 1)"},
    {"", "by_lds", "MAX(TO_INT($lds_size / MAX(LDS_Per_Workgroup, 1)), 1)"},
    {"", "resident", "MIN($by_waves, MIN($by_registers, $by_lds))"},
};

struct CkFigureFormulas {
    const CkWorkload *workload;
    const Rule *rules;
    GPtrArray *parsed; /* of CkFormula, one for each rule */
};

static GHashTable *define_variables(const CkWorkload *workload)
{
    GHashTable *variables = ck_variables_new(workload->system, CK_PER_KERNEL);
    const char *arch = ck_workload_arch(workload);
    for (size_t i = 0; i < G_N_ELEMENTS(amd_variables); i++)
        if (g_str_has_prefix(arch ? arch : "", amd_variables[i][0]))
            g_hash_table_insert(variables, g_strdup(amd_variables[i][1]),
                                g_strdup(amd_variables[i][2]));
    return variables;
}

CkFigureFormulas *ck_figure_formulas_new(const CkWorkload *workload)
{
    CkFigureFormulas *formulas = g_new0(CkFigureFormulas, 1);
    formulas->workload = workload;
    formulas->rules = workload->vendor == CK_VENDOR_AMD ? amd_rules : nvidia_rules;
    formulas->parsed = g_ptr_array_new_with_free_func((GDestroyNotify)ck_formula_free);
    g_autoptr(GHashTable) variables = define_variables(workload);
    for (const Rule *rule = formulas->rules; rule->formula; rule++) {
        g_autofree char *text = g_strdup_printf("MEDIAN(%s)", rule->formula);
        CkFormula *formula = ck_formula_parse(text, NULL, variables, NULL);
        /* Only a value in sysinfo.csv can be at fault. */
        g_ptr_array_add(formulas->parsed,
                        formula ? formula : ck_formula_parse("None", NULL, NULL, NULL));
    }
    return formulas;
}

void ck_figure_formulas_free(CkFigureFormulas *formulas)
{
    g_ptr_array_unref(formulas->parsed);
    g_free(formulas);
}

void ck_figure_formulas_list_counters(const CkFigureFormulas *formulas, GHashTable *names)
{
    for (guint i = 0; i < formulas->parsed->len; i++)
        ck_formula_list_counters(formulas->parsed->pdata[i], names);
}

static bool is_better(CkFigure figure, double value, double so_far)
{
    if (isnan(so_far))
        return true;
    if (figure == CK_FIGURE_RESIDENT)
        return value < so_far;
    return (figure == CK_FIGURE_COMPUTE || figure == CK_FIGURE_WAITING) && value > so_far;
}

CkFigures ck_figures_evaluate(const CkFigureFormulas *formulas, const GArray *rows)
{
    CkFigures figures = {0};
    for (int figure = 0; figure < CK_FIGURE_COUNT; figure++)
        figures.values[figure] = NAN;
    for (guint i = 0; i < formulas->parsed->len; i++) {
        const Rule *rule = &formulas->rules[i];
        const double value =
            ck_evaluate(formulas->parsed->pdata[i], formulas->workload->dispatches, rows);
        figures.lacks_pipe |= rule->figure == CK_FIGURE_COMPUTE && !isfinite(value);
        if (isfinite(value) && is_better(rule->figure, value, figures.values[rule->figure])) {
            figures.values[rule->figure] = value;
            figures.labels[rule->figure] = rule->label;
        }
    }
    return figures;
}

static GPtrArray *missing_counters(const CkFormula *formula, const CkDispatches *dispatches)
{
    g_autoptr(GHashTable) read = ck_counter_names_new();
    ck_formula_list_counters(formula, read);
    GPtrArray *names = ck_strings_of_keys(read);
    for (guint i = names->len; i-- > 0;)
        if (g_hash_table_contains(dispatches->counters, names->pdata[i]))
            g_ptr_array_remove_index(names, i);
    return names;
}

/* The rule that lacks least is the one for this GPU and this kind of file. */
void ck_figure_list_missing(const CkFigureFormulas *formulas, CkFigure figure, GPtrArray *names)
{
    g_autoptr(GPtrArray) fewest = NULL;
    for (guint i = 0; i < formulas->parsed->len; i++) {
        if (formulas->rules[i].figure != figure)
            continue;
        g_autoptr(GPtrArray) missing =
            missing_counters(formulas->parsed->pdata[i], formulas->workload->dispatches);
        if (figure == CK_FIGURE_COMPUTE && missing->len == 0)
            continue;
        if (!fewest || missing->len < fewest->len) {
            g_clear_pointer(&fewest, g_ptr_array_unref);
            fewest = g_steal_pointer(&missing);
        }
    }
    for (guint i = 0; fewest && i < fewest->len; i++)
        ck_strings_add_once(names, fewest->pdata[i]);
}
