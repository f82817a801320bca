#include "profile/metrics/builtin.h"

#include "profile/read/ncu_csv.h"

#define LDS_USEFUL_CYCLES "(SQ_LDS_IDX_ACTIVE - SQ_LDS_BANK_CONFLICT)"
#define LDS_CONFLICTS \
    "(SQ_LDS_BANK_CONFLICT / " LDS_USEFUL_CYCLES " if " LDS_USEFUL_CYCLES " != 0 else None)"
#define LDS_BANDWIDTH "4 * $lds_banks_per_cu * " LDS_USEFUL_CYCLES " / $duration"
#define CU_CYCLES "($GRBM_GUI_ACTIVE_PER_XCD * $cu_per_gpu)"

#define SHARED_CONFLICT_COUNT "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"
#define SHARED_WAVEFRONTS "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"
#define SHARED_USEFUL "(" SHARED_WAVEFRONTS " - " SHARED_CONFLICT_COUNT ")"
#define SHARED_CONFLICTS \
    "(" SHARED_CONFLICT_COUNT " / " SHARED_USEFUL " if " SHARED_USEFUL " > 0 else None)"

#define COUNTED(what) "(" what " + $normUnit)"

/* A list of these ends with {0}. */
typedef struct {
    const char *name;
    const char *formula; /* for one dispatch */
    const char *unit;
    const char *level;
    bool gfx950_only;
} Row;

typedef struct {
    CkVendor vendor;
    int block, number;
    bool mean_only;
    const char *title;
    const Row *rows;
} Table;

static const Row lds_peaks[] = {
    {"Utilization", "100 * SQ_LDS_IDX_ACTIVE / " CU_CYCLES, .unit = "Pct of peak"},
    {"Access Rate", "200 * SQ_ACTIVE_INST_LDS / " CU_CYCLES, .unit = "Pct of peak"},
    {"Theoretical Bandwidth Utilization", LDS_BANDWIDTH " / (0.00128 * $max_sclk * $cu_per_gpu)",
     .unit = "Pct of peak"},
    {"Bank Conflict Rate", "3.125 * " LDS_CONFLICTS, .unit = "Pct of peak"},
    {0},
};

static const Row lds_statistics[] = {
    {"LDS Instructions", "SQ_INSTS_LDS / $denom", .unit = COUNTED("Instr")},
    {"LDS LOAD", "SQ_INSTS_LDS_LOAD / $denom", COUNTED("Instr"), .gfx950_only = true},
    {"LDS STORE", "SQ_INSTS_LDS_STORE / $denom", COUNTED("Instr"), .gfx950_only = true},
    {"LDS ATOMIC", "SQ_INSTS_LDS_ATOMIC / $denom", COUNTED("Instr"), .gfx950_only = true},
    {"LDS LOAD Bandwidth", "64 * SQ_INSTS_LDS_LOAD_BANDWIDTH / $duration", "Gbps",
     .gfx950_only = true},
    {"LDS STORE Bandwidth", "64 * SQ_INSTS_LDS_STORE_BANDWIDTH / $duration", "Gbps",
     .gfx950_only = true},
    {"LDS ATOMIC Bandwidth", "64 * SQ_INSTS_LDS_ATOMIC_BANDWIDTH / $duration", "Gbps",
     .gfx950_only = true},
    {"Theoretical Bandwidth", LDS_BANDWIDTH, .unit = "Gbps"},
    {"LDS Latency", "SQ_ACCUM_PREV_HIRES / SQ_INSTS_LDS if SQ_INSTS_LDS != 0 else None", "Cycles",
     .level = "SQ_INST_LEVEL_LDS"},
    {"Bank Conflicts/Access", LDS_CONFLICTS, .unit = "Conflicts/access"},
    {"Index Accesses", "SQ_LDS_IDX_ACTIVE / $denom", .unit = COUNTED("Cycles")},
    {"Atomic Return Cycles", "SQ_LDS_ATOMIC_RETURN / $denom", .unit = COUNTED("Cycles")},
    {"Bank Conflict", "SQ_LDS_BANK_CONFLICT / $denom", .unit = COUNTED("Cycles")},
    {"Addr Conflict", "SQ_LDS_ADDR_CONFLICT / $denom", .unit = COUNTED("Cycles")},
    {"Unaligned Stall", "SQ_LDS_UNALIGNED_STALL / $denom", .unit = COUNTED("Cycles")},
    {"Mem Violations", "SQ_LDS_MEM_VIOLATIONS / $denom", .unit = COUNTED("Accesses")},
    {"LDS Command FIFO Full Rate", "SQ_LDS_CMD_FIFO_FULL / $denom", COUNTED("Cycles"),
     .gfx950_only = true},
    {"LDS Data FIFO Full Rate", "SQ_LDS_DATA_FIFO_FULL / $denom", COUNTED("Cycles"),
     .gfx950_only = true},
    {0},
};

static const Row nvidia_throughput[] = {
    {"Duration", CK_NCU_DURATION " / 1000", .unit = "Microseconds"},
    {"SM Throughput", "sm__throughput.avg.pct_of_peak_sustained_elapsed", .unit = "Pct of peak"},
    {"DRAM Throughput", "dram__throughput.avg.pct_of_peak_sustained_elapsed",
     .unit = "Pct of peak"},
    {"L2 Throughput", CK_NCU_PEAK("lts__throughput"), .unit = "Pct of peak"},
    {"L1 Throughput", CK_NCU_PEAK("l1tex__throughput"), .unit = "Pct of peak"},
    {0},
};

static const Row nvidia_memory[] = {
    {"DRAM Traffic", "dram__bytes.sum", .unit = "Bytes per kernel"},
    {"DRAM Bandwidth", "dram__bytes.sum.per_second / 1e9", .unit = "GB/s"},
    {0},
};

static const Row nvidia_compute[] = {
    {"Issue Slots Busy", CK_NCU_PEAK("sm__issue_active"), .unit = "Pct of peak"},
    {"Tensor Pipe", CK_NCU_PEAK("sm__pipe_tensor_cycles_active"), .unit = "Pct of peak"},
    {"FMA Pipe", CK_NCU_PEAK("sm__pipe_fma_cycles_active"), .unit = "Pct of peak"},
    {0},
};

static const Row nvidia_occupancy[] = {
    {"Achieved Occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active", .unit = "Pct"},
    {"Theoretical Occupancy", "sm__maximum_warps_per_active_cycle_pct", .unit = "Pct"},
    {"Registers", "launch__registers_per_thread", .unit = "Per thread"},
    {"Static Shared Memory", "launch__shared_mem_per_block_static", .unit = "Bytes per block"},
    {"Dynamic Shared Memory", "launch__shared_mem_per_block_dynamic", .unit = "Bytes per block"},
    {"Waiting for Global Memory", CK_NCU_WAITING("long_scoreboard"), .unit = "Pct of warps"},
    {"Waiting for Shared Memory", CK_NCU_WAITING("short_scoreboard"), .unit = "Pct of warps"},
    {"Waiting at Barriers", CK_NCU_WAITING("barrier"), .unit = "Pct of warps"},
    {0},
};

static const Row nvidia_shared_memory[] = {
    {"Bank Conflicts/Access", SHARED_CONFLICTS, .unit = "Conflicts/access"},
    {"Bank Conflicts", SHARED_CONFLICT_COUNT, .unit = "Conflicts per kernel"},
    {"Load Bank Conflicts", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum",
     .unit = "Conflicts per kernel"},
    {"Store Bank Conflicts", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum",
     .unit = "Conflicts per kernel"},
    {"Wavefronts", SHARED_WAVEFRONTS, .unit = "Wavefronts per kernel"},
    {"Load Instructions", "smsp__inst_executed_op_shared_ld.sum", .unit = "Instr per kernel"},
    {"Store Instructions", "smsp__inst_executed_op_shared_st.sum", .unit = "Instr per kernel"},
    {"Utilization", CK_NCU_SHARED_BUSY, .unit = "Pct of peak"},
    {0},
};

static const Row nvidia_l1[] = {
    {"L1 Hit Rate", "l1tex__t_sector_hit_rate.pct", .unit = "Pct"},
    {"Load Sectors", CK_NCU_SECTORS("ld"), .unit = "Sectors per kernel"},
    {"Store Sectors", CK_NCU_SECTORS("st"), .unit = "Sectors per kernel"},
    {"Load Requests", CK_NCU_REQUESTS("ld"), .unit = "Requests per kernel"},
    {"Store Requests", CK_NCU_REQUESTS("st"), .unit = "Requests per kernel"},
    {"Bytes Used by Loads", CK_NCU_BYTES_USED("ld"), .unit = "Of 32 per sector"},
    {"Bytes Used by Stores", CK_NCU_BYTES_USED("st"), .unit = "Of 32 per sector"},
    {0},
};

static const Row nvidia_l2[] = {
    {"L2 Hit Rate", "lts__t_sector_hit_rate.pct", .unit = "Pct"},
    {0},
};

static const Table tables[] = {
    {CK_VENDOR_AMD, CK_BLOCK_LDS, 1, true, "LDS Speed-of-Light", lds_peaks},
    {CK_VENDOR_AMD, CK_BLOCK_LDS, 2, false, "LDS Statistics", lds_statistics},
    {CK_VENDOR_NVIDIA, 2, 1, false, "Speed-of-Light", nvidia_throughput},
    {CK_VENDOR_NVIDIA, 3, 1, false, "Memory", nvidia_memory},
    {CK_VENDOR_NVIDIA, 7, 1, false, "Occupancy", nvidia_occupancy},
    {CK_VENDOR_NVIDIA, 11, 1, false, "Compute", nvidia_compute},
    {CK_VENDOR_NVIDIA, CK_BLOCK_LDS, 1, false, "Shared Memory", nvidia_shared_memory},
    {CK_VENDOR_NVIDIA, 16, 1, false, "L1 Cache", nvidia_l1},
    {CK_VENDOR_NVIDIA, 17, 1, false, "L2 Cache", nvidia_l2},
};

static void add_table(const Table *source, const char *arch, CkMetrics *metrics)
{
    static const char *const columns[][2] = {{"Avg", "AVG"}, {"Min", "MIN"}, {"Max", "MAX"}};
    CkMetricTable *table =
        ck_metrics_add_table(metrics, source->block, source->number, source->title);
    if (!table)
        return;
    const size_t count = source->mean_only ? 1 : G_N_ELEMENTS(columns);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(table->value_titles, g_strdup(columns[i][0]));
    for (const Row *row = source->rows; row->name; row++) {
        const bool exists = !row->gfx950_only || g_strcmp0(arch, "gfx950") == 0;
        CkMetric *metric = exists ? ck_metrics_add(metrics, table, row->name) : NULL;
        if (!metric)
            continue;
        ck_metric_set_unit(metrics, metric, row->unit);
        for (size_t i = 0; i < count; i++) {
            g_autofree char *formula = g_strdup_printf("%s(%s)", columns[i][1], row->formula);
            ck_metric_add_formula(metrics, metric, formula, row->level, source->title);
        }
    }
}

void ck_builtin_load(CkVendor vendor, const char *arch, CkMetrics *metrics)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (tables[i].vendor == vendor)
            add_table(&tables[i], arch, metrics);
}

bool ck_builtin_check_nvidia(const CkMetrics *metrics, GError **error)
{
    const CkMetricId *undefined = ck_metrics_find_undefined(metrics);
    g_autofree char *id = undefined ? ck_metric_id_text(*undefined) : NULL;
    return !id ||
           ck_fail(error, CK_ERROR_NOT_FOUND,
                   "there is no block %s for NVIDIA GPUs; there are 2, 3, 7, 11, 12, 16 and 17",
                   id);
}

const char *ck_builtin_conflicts(CkVendor vendor)
{
    return vendor == CK_VENDOR_AMD ? LDS_CONFLICTS : SHARED_CONFLICTS;
}
