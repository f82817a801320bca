#include "compile_time/advice.h"

#include "base/text.h"

enum {
    /* A finding must account for this much of the compile time. */
    LEAST_PERCENT = 5,
    SEVERAL_FILES = 3,
    MANY_INSTANTIATIONS = 100,
};

typedef struct {
    const CkCosts *costs;
    uint64_t compile_us;
    GArray *list;
} Adviser;

static void clear_advice(gpointer item)
{
    CkAdvice *advice = item;
    g_free(advice->subject);
    g_free(advice->finding);
}

static double percent(const Adviser *adviser, uint64_t microseconds)
{
    return (double)microseconds / (double)MAX(adviser->compile_us, 1) * 100;
}

G_GNUC_PRINTF(5, 6)
static void advise(const Adviser *adviser, const char *subject, uint64_t microseconds,
                   const char *cure, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *fact = g_strdup_vprintf(format, args);
    va_end(args);
    const CkAdvice advice = {
        g_strdup(subject),
        g_strdup_printf("%s: %.0f%% of the time.", fact, percent(adviser, microseconds)), cure};
    g_array_append_val(adviser->list, advice);
}

/* The costliest entry that fits, if it costs enough. */
static const CkRanked *find(const Adviser *adviser, CkRankKind kind,
                            bool (*fits)(const CkRanked *entry))
{
    const GPtrArray *entries = adviser->costs->rankings[kind].entries;
    const CkRanked *best = NULL;
    uint64_t best_us = 0;
    for (guint i = 0; i < entries->len; i++) {
        const uint64_t total_us = ck_ranked_cost(entries->pdata[i], CK_PASS_BOTH).total_us;
        if (total_us > best_us && (!fits || fits(entries->pdata[i]))) {
            best = entries->pdata[i];
            best_us = total_us;
        }
    }
    return percent(adviser, best_us) >= LEAST_PERCENT ? best : NULL;
}

static void advise_on_largest_file(const Adviser *adviser)
{
    const guint files = adviser->costs->rankings[CK_RANK_FILES].entries->len;
    const CkRanked *file = find(adviser, CK_RANK_FILES, NULL);
    const uint64_t file_us = ck_ranked_cost(file, CK_PASS_BOTH).total_us;
    if (file && files >= SEVERAL_FILES && file_us > adviser->compile_us / 2)
        advise(adviser, file->name, file_us, "Split it, so that more cores can share the work.",
               "Takes longer than the other %u files together", files - 1);
}

/* Self time, since the total of a loop such as static_for is mostly that of its body. */
static bool is_recursive(const CkRanked *family)
{
    const CkCost cost = ck_ranked_cost(family, CK_PASS_BOTH);
    return cost.count >= MANY_INSTANTIATIONS && cost.recursions > cost.count / 4 &&
           cost.self_us > cost.total_us / 2;
}

static void advise_on_recursion(const Adviser *adviser)
{
    const CkRanked *family = find(adviser, CK_RANK_FAMILIES, is_recursive);
    const CkCost cost = ck_ranked_cost(family, CK_PASS_BOTH);
    g_autofree char *count = ck_format_count(cost.count);
    if (family)
        advise(adviser, family->name, cost.total_us,
               "Replace the recursion with a pack expansion or a constexpr loop.",
               "Instantiated %s times, by deep recursion", count);
}

/* A file has one host pass, and any number of device passes. */
static bool is_in_several_files(const CkRanked *entry)
{
    return entry->costs[CK_PASS_HOST].traces >= SEVERAL_FILES;
}

/* Different lambdas can have one name, and none can be named in another file. */
static bool can_be_shared(const CkRanked *instantiation)
{
    return is_in_several_files(instantiation) && !strstr(instantiation->name, "(lambda ");
}

static void advise_on_repeated_instantiation(const Adviser *adviser)
{
    const CkRanked *entry = find(adviser, CK_RANK_INSTANTIATIONS, can_be_shared);
    if (entry)
        advise(adviser, entry->name, ck_ranked_cost(entry, CK_PASS_BOTH).total_us,
               "Instantiate it in one file, and let the others call it there.",
               "Instantiated in %" G_GUINT64_FORMAT " files", entry->costs[CK_PASS_HOST].traces);
}

static bool is_own_shared_header(const CkRanked *header)
{
    return is_in_several_files(header) && !g_str_has_prefix(header->name, "/usr/") &&
           !g_str_has_prefix(header->name, "/opt/");
}

static void advise_on_header(const Adviser *adviser)
{
    const CkRanked *header = find(adviser, CK_RANK_HEADERS, is_own_shared_header);
    if (header)
        advise(adviser, header->name, ck_ranked_cost(header, CK_PASS_BOTH).total_us,
               "Include it in fewer files, or include less in it.",
               "Parsed for %" G_GUINT64_FORMAT " files", header->costs[CK_PASS_HOST].traces);
}

static void advise_on_device_back_end(const Adviser *adviser)
{
    uint64_t stage_us[CK_STAGE_COUNT];
    ck_costs_by_stage(adviser->costs, CK_PASS_DEVICE, stage_us);
    const uint64_t back_us = stage_us[CK_STAGE_OPTIMISATION] + stage_us[CK_STAGE_CODE_GENERATION];
    if (back_us > adviser->compile_us / 2)
        advise(adviser, "Device code", back_us,
               "Simpler templates will not help: unroll less, or build fewer kernels or GPUs.",
               "Optimising and generating it");
}

GArray *ck_costs_advice(const CkCosts *costs)
{
    const Adviser adviser = {costs, ck_costs_sum(costs, CK_PASS_BOTH).total_us,
                             g_array_new(FALSE, FALSE, sizeof(CkAdvice))};
    g_array_set_clear_func(adviser.list, clear_advice);
    advise_on_device_back_end(&adviser);
    advise_on_largest_file(&adviser);
    advise_on_recursion(&adviser);
    advise_on_repeated_instantiation(&adviser);
    advise_on_header(&adviser);
    return adviser.list;
}
