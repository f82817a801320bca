#include "profile/diagnosis.h"

#include "base/text.h"

#include <math.h>

/* In percent. */
enum {
    BUSY = 60,
    /* AMD's figure is against the data sheet, of which a copy reaches about three quarters. */
    BUSY_AMD_DRAM = 45,
    SATURATED = 80, /* a unit this busy is the limit, whatever is unknown of the others */
    FULL_GRID = 80,
    LOW_OCCUPANCY = 50,
    LONG_WAIT = 25,
    SAME_FIGURE = 2, /* two figures this close are taken to count the same work */
    WARM_TIME = 85,  /* of the time with empty caches */
};

enum {
    SECTOR_BYTES = 32,
    MOST_L1_ACCESSES = 16, /* of a wave that reads 16 bytes in each thread, without a gap */
    COUNTERS_NAMED = 3,
};

typedef struct {
    const CkAnalysis *analysis;
    const CkHotKernel *launches;
    bool on_amd;
    double *values;
    const char **labels;
    CkDiagnosis *result;
} Case;

static const char *lds_name(const Case *item)
{
    return item->on_amd ? "LDS" : "shared memory";
}

static const char *unit_name(const Case *item, CkFigure unit)
{
    static const char *const names[] = {"DRAM", "the L2 cache", "the L1 cache"};
    if (unit == CK_FIGURE_COMPUTE)
        return item->labels[unit];
    return unit == CK_FIGURE_LDS ? lds_name(item) : names[unit];
}

/* NVIDIA's figure for the SM counts loads and stores too. Where it is above the L1's, it is about
 * compute, and may be about a pipe that has no figure here. */
static void settle_compute(const Case *item)
{
    const double sm = item->values[CK_FIGURE_SM];
    const double l1 = item->values[CK_FIGURE_L1];
    double *compute = &item->values[CK_FIGURE_COMPUTE];
    const bool is_other_pipe = sm > l1 + SAME_FIGURE && !(sm < *compute + SAME_FIGURE);
    if (is_other_pipe || (isnan(*compute) && !isnan(l1) && !isnan(sm))) {
        *compute = is_other_pipe ? sm : fmin(sm, l1);
        item->labels[CK_FIGURE_COMPUTE] = "the SM";
    }
    if (item->values[CK_FIGURE_LDS_BYTES] == 0 && isnan(item->values[CK_FIGURE_LDS]))
        item->values[CK_FIGURE_LDS] = 0;
}

/* Among those whose bit is not set in `except`; CK_FIGURE_UNITS when none is known. */
static CkFigure busiest_unit(const Case *item, guint except)
{
    CkFigure busiest = CK_FIGURE_UNITS;
    for (CkFigure unit = 0; unit < CK_FIGURE_UNITS; unit++) {
        if (isnan(item->values[unit]) || (except & 1U << unit))
            continue;
        if (busiest == CK_FIGURE_UNITS || item->values[unit] > item->values[busiest])
            busiest = unit;
    }
    return busiest;
}

static bool is_busy(const Case *item, CkFigure unit)
{
    const int least = item->on_amd && unit == CK_FIGURE_DRAM ? BUSY_AMD_DRAM : BUSY;
    return unit < CK_FIGURE_UNITS && item->values[unit] >= least;
}

/* A bit for the L1, if its figure says nothing: AMD's is busy too while it waits for the others. */
static guint waiting_units(const Case *item)
{
    const bool l1_waits = is_busy(item, CK_FIGURE_DRAM) || is_busy(item, CK_FIGURE_L2);
    return item->on_amd && l1_waits ? 1U << CK_FIGURE_L1 : 0;
}

/* CK_FIGURE_UNITS when none is busy. */
static CkFigure limiting_unit(const Case *item)
{
    guint except = waiting_units(item);
    CkFigure unit = busiest_unit(item, except);
    while (unit < CK_FIGURE_UNITS && !is_busy(item, unit))
        unit = busiest_unit(item, except |= 1U << unit);
    const bool mostly_shared = item->values[CK_FIGURE_LDS] >= item->values[CK_FIGURE_L1] / 2;
    return !item->on_amd && unit == CK_FIGURE_L1 && mostly_shared ? CK_FIGURE_LDS : unit;
}

/* The unit's figure beside those of the next busiest. */
static char *describe_units(const Case *item, CkFigure first)
{
    const bool within_l1 =
        !item->on_amd && first == CK_FIGURE_LDS && item->values[CK_FIGURE_L1] > 0;
    GString *text = g_string_new(NULL);
    if (within_l1)
        g_string_printf(text, "the L1 unit is %.0f%% busy, and %.0f%% with shared memory alone",
                        item->values[CK_FIGURE_L1], item->values[first]);
    else
        g_string_printf(text, "%s is %.0f%% busy", unit_name(item, first), item->values[first]);
    text->str[0] = g_ascii_toupper(text->str[0]);
    guint named = 1U << first | waiting_units(item);
    named |= item->on_amd ? 0 : 1U << CK_FIGURE_LDS;
    named |= within_l1 ? 1U << CK_FIGURE_L1 : 0;
    for (int count = 0; count < (within_l1 ? 1 : 2); count++) {
        const CkFigure unit = busiest_unit(item, named);
        if (unit == CK_FIGURE_UNITS)
            break;
        g_string_append_printf(text, "%s %.0f%% for %s", count ? " and" : ", against",
                               item->values[unit], unit_name(item, unit));
        named |= 1U << unit;
    }
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static bool is_scattered(const Case *item, CkFigure figure)
{
    return figure == CK_FIGURE_L1_ACCESSES ? item->values[figure] > 1.5 * MOST_L1_ACCESSES
                                           : item->values[figure] <= SECTOR_BYTES / 2.0;
}

static bool is_uncoalesced(const Case *item)
{
    return is_scattered(item, CK_FIGURE_LOAD_BYTES) || is_scattered(item, CK_FIGURE_STORE_BYTES) ||
           is_scattered(item, CK_FIGURE_L1_ACCESSES);
}

static const char *advise_on_unit(const Case *item, CkFigure unit)
{
    if (unit == CK_FIGURE_COMPUTE)
        return item->values[unit] >= SATURATED
                   ? "It is near the peak: only fewer or cheaper operations will help."
                   : "Look at the hot loop for instructions that do no useful arithmetic.";
    if (unit == CK_FIGURE_LDS)
        return item->launches->conflicts >= CK_NOTABLE_CONFLICTS
                   ? "Remove the bank conflicts: pad the rows, or swizzle the addresses."
                   : "Access it less: keep more of each tile in registers, and read wider.";
    if (is_uncoalesced(item))
        return "Coalesce the accesses: let neighbouring threads touch neighbouring addresses.";
    if (unit == CK_FIGURE_DRAM)
        return "Move fewer bytes: reuse what is loaded, fuse kernels, or use smaller types.";
    return unit == CK_FIGURE_L2
               ? "Reuse data within the workgroup, as with larger tiles."
               : "Issue fewer loads: make them wider, or keep reused values in registers.";
}

static void blame_unit(const Case *item, CkFigure unit)
{
    item->result->bound = unit == CK_FIGURE_COMPUTE ? "compute"
                          : unit == CK_FIGURE_LDS   ? "lds"
                                                    : "memory";
    item->result->reason = describe_units(item, unit);
    item->result->next = g_strdup(advise_on_unit(item, unit));
}

static double highest_use(const Case *item)
{
    return item->values[busiest_unit(item, 0)];
}

static void blame_grid(const Case *item)
{
    const double count = ck_shape_workgroups(&item->launches->shape);
    item->result->bound = "grid";
    item->result->reason = g_strdup_printf(
        "With %.0f workgroup%s it fills %.0f%% of the GPU, and no unit is more than %.0f%% busy.",
        count, count == 1 ? "" : "s", item->values[CK_FIGURE_FILL], highest_use(item));
    item->result->next =
        g_strdup("Launch more workgroups: use smaller tiles, split the reduction, or batch.");
}

static bool has_low_occupancy(const Case *item)
{
    return item->values[CK_FIGURE_MOST_OCCUPANCY] < LOW_OCCUPANCY &&
           item->labels[CK_FIGURE_RESIDENT];
}

static void blame_latency(const Case *item)
{
    const char *waves = item->on_amd ? "waves" : "warps";
    GString *reason = g_string_new(NULL);
    g_string_printf(reason, "No unit is more than %.0f%% busy", highest_use(item));
    if (!isnan(item->values[CK_FIGURE_OCCUPANCY]))
        g_string_append_printf(reason, " at an occupancy of %.0f%%",
                               item->values[CK_FIGURE_OCCUPANCY]);
    if (item->values[CK_FIGURE_WAITING] >= LONG_WAIT)
        g_string_append_printf(reason, ", and %s wait %s %.0f%% of the time", waves,
                               item->labels[CK_FIGURE_WAITING], item->values[CK_FIGURE_WAITING]);
    item->result->bound = "latency";
    item->result->reason = g_string_free(g_string_append_c(reason, '.'), FALSE);
    item->result->next =
        has_low_occupancy(item)
            ? g_strdup_printf("Let more %s run at once, or give each more independent work.", waves)
            : g_strdup("Keep more in flight: issue loads earlier, and give each thread more work.");
}

static char *advise_on_collecting(const Case *item, const GPtrArray *missing)
{
    g_autoptr(GPtrArray) first = g_ptr_array_new();
    for (guint i = 0; i < MIN(missing->len, COUNTERS_NAMED); i++)
        g_ptr_array_add(first, missing->pdata[i]);
    g_autofree char *names = ck_strings_join(first, ", ");
    if (missing->len == 0 || ck_strings_contain(missing, "End_Timestamp"))
        return g_strdup("Record it again: its counters, times or clocks are missing or zero.");
    if (g_str_equal(names, "SQ_VALU_MFMA_BUSY_CYCLES") &&
        g_strcmp0(ck_workload_arch(item->analysis->workload), "gfx908") == 0)
        return g_strdup("Look for MFMA instructions in its code: their time is not counted here.");
    if (*names == '$' && g_str_has_prefix(missing->pdata[missing->len - 1], "$"))
        return g_strdup_printf("Fill in what %s/sysinfo.csv lacks: %s.",
                               item->analysis->workload->counters, names);
    g_autofree char *more = missing->len > first->len
                                ? g_strdup_printf(" and %u more", missing->len - first->len)
                                : g_strdup("");
    return g_strdup_printf("Collect %s%s, as 'ck rocprof run' does by default.", names, more);
}

/* `needed` has a bit for each figure that would tell. */
static void blame_nothing(const Case *item, guint needed)
{
    g_autoptr(GPtrArray) missing = ck_strings_new();
    for (CkFigure figure = 0; figure < CK_FIGURE_COUNT; figure++)
        if (needed & 1U << figure)
            ck_figure_list_missing(item->analysis->formulas, figure, missing);
    const CkFigure busiest = busiest_unit(item, 0);
    g_autofree char *known = busiest < CK_FIGURE_UNITS ? describe_units(item, busiest) : NULL;
    item->result->reason =
        g_strconcat("The counters cannot tell what limits it.", known ? " " : NULL, known, NULL);
    item->result->next = advise_on_collecting(item, missing);
}

static void find_bound(const Case *item)
{
    guint unknown = 0;
    for (CkFigure unit = 0; unit < CK_FIGURE_UNITS; unit++)
        unknown |= isnan(item->values[unit]) ? 1U << unit : 0;
    const CkFigure unit = limiting_unit(item);
    /* A pipe that was not counted may be the busiest. NVIDIA's figure for the SM covers all. */
    if (item->result->figures.lacks_pipe && isnan(item->values[CK_FIGURE_SM]) &&
        unit == CK_FIGURE_UNITS)
        unknown |= 1U << CK_FIGURE_COMPUTE;
    /* NVIDIA's figure for the L1 covers shared memory, but does not tell the two apart. */
    if (!item->on_amd && unit != CK_FIGURE_L1)
        unknown &= ~(1U << CK_FIGURE_LDS);
    /* A saturated L1 may be waiting, on AMD, or be shared memory, on NVIDIA. */
    const bool saturated =
        unit < CK_FIGURE_UNITS && unit != CK_FIGURE_L1 && item->values[unit] >= SATURATED;
    if (unknown && !saturated)
        blame_nothing(item, unknown);
    else if (unit < CK_FIGURE_UNITS)
        blame_unit(item, unit);
    else if (isnan(item->values[CK_FIGURE_FILL]))
        blame_nothing(item, 1U << CK_FIGURE_FILL);
    else if (item->values[CK_FIGURE_FILL] < FULL_GRID)
        blame_grid(item);
    else
        blame_latency(item);
}

static void note_accesses(const Case *item)
{
    GPtrArray *notes = item->result->notes;
    const double conflicts = item->launches->conflicts;
    if (conflicts >= CK_NOTABLE_CONFLICTS)
        ck_strings_addf(notes,
                        "It has %.3g bank conflicts per access, so %s takes %.1f times as long as "
                        "it needs.",
                        conflicts, lds_name(item), conflicts + 1);
    for (CkFigure figure = CK_FIGURE_LOAD_BYTES; figure <= CK_FIGURE_STORE_BYTES; figure++)
        if (is_scattered(item, figure))
            ck_strings_addf(notes, "Its %s are uncoalesced: they use %.0f of each 32 bytes moved.",
                            figure == CK_FIGURE_LOAD_BYTES ? "loads" : "stores",
                            item->values[figure]);
    if (is_scattered(item, CK_FIGURE_L1_ACCESSES))
        ck_strings_addf(
            notes,
            "Its accesses are uncoalesced: an instruction takes %.0f L1 accesses, where "
            "%d are the most needed.",
            item->values[CK_FIGURE_L1_ACCESSES], MOST_L1_ACCESSES);
}

static void note_resources(const Case *item)
{
    GPtrArray *notes = item->result->notes;
    const CkHotKernel *launches = item->launches;
    if (has_low_occupancy(item) && !(item->values[CK_FIGURE_COMPUTE] >= SATURATED))
        ck_strings_addf(notes, "Its occupancy is limited to %.0f%% by %s.",
                        item->values[CK_FIGURE_MOST_OCCUPANCY], item->labels[CK_FIGURE_RESIDENT]);
    if (launches->scratch > 0)
        ck_strings_addf(
            notes, "It uses %.0f bytes of scratch memory per work-item, which suggests spills.",
            launches->scratch);
    if (100 * launches->median < WARM_TIME * item->values[CK_FIGURE_REPLAY_TIME]) {
        g_autofree char *warm = ck_format_seconds(launches->median / 1e9);
        g_autofree char *cold = ck_format_seconds(item->values[CK_FIGURE_REPLAY_TIME] / 1e9);
        ck_strings_addf(notes,
                        "It takes %s in the program, but these figures are from replays with empty "
                        "caches, which take %s.",
                        warm, cold);
    }
}

CkDiagnosis *ck_diagnose(const CkAnalysis *analysis, const CkHotKernel *launches)
{
    CkDiagnosis *result = g_new0(CkDiagnosis, 1);
    result->notes = ck_strings_new();
    result->figures = ck_figures_evaluate(analysis->formulas, launches->rows);
    if (analysis->workload->trace) {
        result->reason =
            g_strdup("A trace lacks the counters and the GPU's peaks that would tell.");
        result->next = g_strdup("Record this kernel with 'ck rocprof run -k', without --trace.");
        return result;
    }
    const Case item = {analysis,
                       launches,
                       analysis->workload->vendor == CK_VENDOR_AMD,
                       result->figures.values,
                       result->figures.labels,
                       result};
    if (ck_blocks_are_numbered_otherwise(ck_workload_arch(analysis->workload))) {
        result->reason =
            g_strdup("The rules cover AMD's gfx9 GPUs, and this one's counters differ.");
        result->next = g_strdup("Read block 2, the speed of light.");
        return result;
    }
    settle_compute(&item);
    find_bound(&item);
    note_accesses(&item);
    note_resources(&item);
    return result;
}

void ck_diagnosis_free(CkDiagnosis *diagnosis)
{
    g_free(diagnosis->reason);
    g_free(diagnosis->next);
    g_ptr_array_unref(diagnosis->notes);
    g_free(diagnosis);
}
