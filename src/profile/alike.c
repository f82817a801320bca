#include "profile/alike.h"

#include "base/text.h"
#include "profile/collect/ncu_arguments.h"

/* The user's arguments for the profiler that may bear on times, in one spelling. */
static char *timing_arguments(const CkWorkload *workload)
{
    g_autoptr(GPtrArray) given = ck_json_strings(workload->record, CK_PROFILE_ARGUMENTS);
    g_auto(CkNcuArguments) sorted = ck_ncu_arguments_sort(given);
    char *line = ck_strings_join(workload->timed_apart ? sorted.for_both : given, " ");
    return g_strdelimit(line, "=", ' ');
}

static char *describe_filters(const CkWorkload *workload)
{
    g_autoptr(GPtrArray) kernels = ck_json_strings(workload->record, "kernels");
    g_autoptr(GPtrArray) options = ck_strings_new();
    /* Only whether there is one: a kernel that was renamed is picked by another name. */
    if (kernels->len > 0)
        g_ptr_array_add(options, g_strdup("--kernel"));
    const int64_t count = ck_json_int(workload->record, CK_PROFILE_LAUNCHES, 0);
    if (count)
        ck_strings_addf(options, "--launches %" G_GINT64_FORMAT, count);
    return ck_strings_join(options, " ");
}

static bool lost_its_timing(const CkWorkload *workload)
{
    g_autofree char *log = ck_workload_ncu_file(workload, CK_PROFILE_NCU_TIMING_LOG);
    return log && !workload->timed_apart;
}

/* Once for each process, so it tells when a rank left no file. 0 when it is not known. */
static guint count_gpus(const CkWorkload *workload)
{
    return workload->trace ? workload->trace->gpus->len : 0;
}

static char *contrast(const char *before, const char *after)
{
    if (g_str_equal(before, after))
        return NULL;
    if (*before && *after)
        return g_strdup_printf("the first was recorded with '%s', and the second with '%s'", before,
                               after);
    return g_strdup_printf("only the %s was recorded with '%s'", *before ? "first" : "second",
                           *before ? before : after);
}

char *ck_collection_difference(const CkWorkload *before, const CkWorkload *after)
{
    const bool on_nvidia = before->vendor == CK_VENDOR_NVIDIA && after->vendor == CK_VENDOR_NVIDIA;
    if (on_nvidia && !before->trace != !after->trace)
        return g_strdup_printf("only the %s was timed by ncu, which runs each kernel by itself",
                               before->trace ? "second" : "first");
    if (before->vendor == after->vendor &&
        ck_workload_has_only_times(before) != ck_workload_has_only_times(after))
        return g_strdup_printf("only the %s was timed with counters, which runs kernels one by one",
                               ck_workload_has_only_times(before) ? "second" : "first");
    if (count_gpus(before) && count_gpus(after) && count_gpus(before) != count_gpus(after))
        return g_strdup_printf("the first has kernels on %u GPU%s, and the second on %u",
                               count_gpus(before), ck_plural(count_gpus(before)),
                               count_gpus(after));
    if (lost_its_timing(before) || lost_its_timing(after))
        return g_strdup_printf("the %s has only times with empty caches, as its program failed "
                               "when ncu ran it again",
                               lost_its_timing(before) ? "first" : "second");
    if (before->vendor == after->vendor && before->timed_apart != after->timed_apart)
        return g_strdup_printf("the %s was timed with the caches as the program leaves them, and "
                               "the other was not, or does not say",
                               before->timed_apart ? "first" : "second");
    g_autofree char *first = timing_arguments(before);
    g_autofree char *second = timing_arguments(after);
    g_autofree char *first_filters = describe_filters(before);
    g_autofree char *second_filters = describe_filters(after);
    char *difference = contrast(first, second);
    return difference ? difference : contrast(first_filters, second_filters);
}
