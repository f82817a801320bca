#include "compile_time/reader.h"

#include "compile_time/events.h"
#include "compile_time/names.h"
#include "compile_time/timeline.h"

#define WHOLE_COMPILE "ExecuteCompiler"

typedef struct {
    const char *path;
    CkCosts *costs;
    GArray *spans;   /* of CkSpan */
    GArray *begun;   /* of CkSpan: those that still wait for their end event */
    GArray *threads; /* of int64_t */
    bool names_gpu_pass;
    int64_t summed_us; /* the compile time by clang's summary; negative when there is none */
    /* Kept for the end, when it is known whether this is a compiler's trace at all. */
    const char *flaw;
} Reader;

static CkRanked *instantiation_entry(CkCosts *costs, const char *name)
{
    CkRanked *entry = ck_ranking_entry(&costs->rankings[CK_RANK_INSTANTIATIONS], name);
    if (!entry->family) {
        g_autofree char *family = ck_template_family(name);
        entry->family = ck_ranking_entry(&costs->rankings[CK_RANK_FAMILIES], family);
    }
    return entry;
}

static CkRanked *header_entry(CkCosts *costs, const char *path)
{
    g_autofree char *tidy = *path == '/' ? g_canonicalize_filename(path, "/") : g_strdup(path);
    return ck_ranking_entry(&costs->rankings[CK_RANK_HEADERS], tidy);
}

static CkSpan span_of(CkCosts *costs, const CkTimeTraceEvent *event, uint64_t start)
{
    const char *name = event->name->str;
    CkSpan span = {start, .phase = ck_ranking_entry(&costs->rankings[CK_RANK_PHASES], name)};
    if (g_str_equal(name, "InstantiateFunction") || g_str_equal(name, "InstantiateClass"))
        span.subject = instantiation_entry(costs, event->detail->str);
    else if (g_str_equal(name, "Source"))
        span.subject = header_entry(costs, event->detail->str);
    return span;
}

/* Threads are laid one after another on the timeline, so that their spans never nest. */
static uint64_t thread_origin(Reader *reader, int64_t thread)
{
    guint index = 0;
    while (index < reader->threads->len && g_array_index(reader->threads, int64_t, index) != thread)
        index++;
    if (index == CK_TIME_TRACE_MAX_THREADS)
        reader->flaw = "it has more than " G_STRINGIFY(CK_TIME_TRACE_MAX_THREADS) " threads";
    else if (index == reader->threads->len)
        g_array_append_val(reader->threads, thread);
    return (uint64_t)index * 2 * CK_TIME_TRACE_TIME_LIMIT;
}

static void end_span(Reader *reader, uint64_t end)
{
    GArray *begun = reader->begun;
    if (begun->len == 0 || g_array_index(begun, CkSpan, begun->len - 1).start > end) {
        reader->flaw = "an event ends that has not begun";
        return;
    }
    CkSpan span = g_array_index(begun, CkSpan, begun->len - 1);
    span.end = end;
    g_array_append_val(reader->spans, span);
    g_array_set_size(begun, begun->len - 1);
}

/* Clang 19 and later write a header as a begin and an end event; all else is complete ("X"). */
static void add_event(Reader *reader, const CkTimeTraceEvent *event)
{
    const uint64_t time = thread_origin(reader, event->thread) + (uint64_t)event->start;
    if (event->type == 'e' || event->type == 'E') {
        end_span(reader, time);
    } else {
        CkSpan span = span_of(reader->costs, event, time);
        span.end = time + (uint64_t)event->duration;
        g_array_append_val(event->type == 'X' ? reader->spans : reader->begun, span);
    }
    if (event->start < 0 || (event->type == 'X' && event->duration < 0))
        reader->flaw = "an event has no valid time";
}

/* Summaries repeat the other events' time, but they ignore the granularity. So they list every
 * pass, and are all that a compile leaves when it is shorter than that. */
static void add_summary(Reader *reader, const CkTimeTraceEvent *event)
{
    const char *phase = event->name->str + strlen("Total ");
    reader->names_gpu_pass |= strstr(phase, "AMDGPU") || strstr(phase, "NVVM");
    if (g_str_equal(phase, WHOLE_COMPILE))
        reader->summed_us = event->duration;
}

static void fall_back_on_summary(Reader *reader)
{
    if (reader->spans->len > 0 || reader->summed_us < 0)
        return;
    CkRanking *phases = &reader->costs->rankings[CK_RANK_PHASES];
    const CkSpan whole = {0, (uint64_t)reader->summed_us, ck_ranking_entry(phases, WHOLE_COMPILE),
                          NULL};
    g_array_append_val(reader->spans, whole);
}

static bool on_event(const CkTimeTraceEvent *event, void *data, GError **error)
{
    Reader *reader = data;
    if (reader->spans->len + reader->begun->len == CK_TIME_TRACE_MAX_EVENTS)
        return ck_fail(error, CK_ERROR_LIMIT,
                       "%s has more than %d events\nTrace with a coarser granularity.",
                       reader->path, CK_TIME_TRACE_MAX_EVENTS);
    if (g_str_has_prefix(event->name->str, "Total "))
        add_summary(reader, event);
    else if (event->type && strchr("XbeBE", event->type))
        add_event(reader, event);
    return true;
}

/* Profilers, linkers and build tools write this format too. */
static bool is_from_compiler(const CkCosts *costs)
{
    static const char *const phases[] = {WHOLE_COMPILE, "Frontend", "Source", "InstantiateClass",
                                         "InstantiateFunction"};
    for (size_t i = 0; i < G_N_ELEMENTS(phases); i++)
        if (ck_ranking_find(&costs->rankings[CK_RANK_PHASES], phases[i]))
            return true;
    return false;
}

static bool check_whole(const Reader *reader, GError **error)
{
    if (!is_from_compiler(reader->costs))
        return ck_fail(error, CK_ERROR_NOT_FOUND, "%s is not a compiler's time trace",
                       reader->path);
    const char *flaw = reader->flaw         ? reader->flaw
                       : reader->begun->len ? "an event begins and never ends"
                                            : NULL;
    return !flaw || ck_fail(error, CK_ERROR_FORMAT, "%s is damaged: %s", reader->path, flaw);
}

static void add_file(CkCosts *costs, const char *name, CkPass pass)
{
    const uint64_t compile_us = ck_ranking_cost(&costs->rankings[CK_RANK_PHASES], pass).self_us;
    const uint64_t template_us = ck_ranking_cost(&costs->rankings[CK_RANK_FAMILIES], pass).self_us;
    CkRanked *file = ck_ranking_entry(&costs->rankings[CK_RANK_FILES], name);
    file->costs[pass] = (CkCost){1, compile_us, compile_us, template_us};
}

CkCosts *ck_time_trace_read(const char *path, const char *name, GError **error)
{
    g_autoptr(CkCosts) costs = ck_costs_new();
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(CkSpan));
    g_autoptr(GArray) begun = g_array_new(FALSE, FALSE, sizeof(CkSpan));
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(int64_t));
    Reader reader = {path, costs, spans, begun, threads, false, -1, NULL};
    if (!ck_time_trace_each_event(path, on_event, &reader, error))
        return NULL;
    fall_back_on_summary(&reader);
    if (!check_whole(&reader, error))
        return NULL;

    const bool on_device = reader.names_gpu_pass || ck_time_trace_is_named_as_device(path);
    const CkPass pass = on_device ? CK_PASS_DEVICE : CK_PASS_HOST;
    ck_timeline_charge(spans, pass);
    add_file(costs, name, pass);
    return g_steal_pointer(&costs);
}
