#include "compile_time/reader.h"

#include "compile_time/events.h"
#include "compile_time/names.h"
#include "compile_time/timeline.h"

#define WHOLE_COMPILE "ExecuteCompiler"
#define WHOLE_LINK "ExecuteLinker"

typedef struct {
    int64_t process;
    int64_t id;
    bool is_nvcc_host_step;
} Thread;

typedef struct {
    const char *path;
    CkCosts *costs;
    GArray *spans;   /* of CkSpan */
    GArray *begun;   /* of CkSpan: those that still wait for their end event */
    GArray *threads; /* of Thread */
    bool names_gpu_pass;
    int64_t summed_us; /* the whole time by the summary; negative when there is none */
    const char *summed_phase;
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
    else if (g_str_equal(name, "Source") || g_str_equal(name, "Processing Header File"))
        span.subject = header_entry(costs, event->detail->str);
    if (g_str_has_prefix(name, "Instantiating Template ")) {
        g_autofree char *instantiation = ck_nvcc_instantiation_name(event->detail->str);
        span.subject = instantiation_entry(costs, instantiation);
    }
    return span;
}

/* The thread's index, which is added if it is new. */
static guint find_thread(Reader *reader, const CkTimeTraceEvent *event)
{
    GArray *threads = reader->threads;
    for (guint i = 0; i < threads->len; i++) {
        const Thread *thread = &g_array_index(threads, Thread, i);
        if (thread->process == event->process && thread->id == event->thread)
            return i;
    }
    const Thread added = {event->process, event->thread, false};
    if (threads->len == CK_TIME_TRACE_MAX_THREADS)
        reader->flaw = "it has more than " G_STRINGIFY(CK_TIME_TRACE_MAX_THREADS) " threads";
    else
        g_array_append_val(threads, added);
    return threads->len - 1;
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
    const guint thread = find_thread(reader, event);
    const uint64_t time = thread * CK_TIMELINE_THREAD_LENGTH + (uint64_t)event->start;
    if (ck_phase_is_nvcc_host_step(event->name->str))
        g_array_index(reader->threads, Thread, thread).is_nvcc_host_step = true;
    if (event->type == 'X')
        ck_costs_note_event(reader->costs, event->duration);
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
    if (g_str_equal(phase, WHOLE_COMPILE) || g_str_equal(phase, WHOLE_LINK)) {
        reader->summed_phase = g_str_equal(phase, WHOLE_LINK) ? WHOLE_LINK : WHOLE_COMPILE;
        reader->summed_us = event->duration;
    }
}

static void fall_back_on_summary(Reader *reader)
{
    if (reader->spans->len > 0 || reader->summed_us < 0)
        return;
    CkRanking *phases = &reader->costs->rankings[CK_RANK_PHASES];
    const CkSpan whole = {0, (uint64_t)reader->summed_us,
                          ck_ranking_entry(phases, reader->summed_phase), NULL};
    g_array_append_val(reader->spans, whole);
}

static bool on_event(const CkTimeTraceEvent *event, void *data, GError **error)
{
    Reader *reader = data;
    if (reader->spans->len + reader->begun->len == CK_TIME_TRACE_MAX_EVENTS)
        return ck_fail(error, CK_ERROR_LIMIT,
                       "%s has more than %d events\nTrace with a coarser granularity.",
                       reader->path, CK_TIME_TRACE_MAX_EVENTS);
    if (g_str_has_prefix(event->name->str, "Total ") &&
        !g_str_equal(event->name->str, CK_NVCC_PTXAS))
        add_summary(reader, event);
    else if (event->type && strchr("XbeBE", event->type))
        add_event(reader, event);
    return true;
}

static bool has_phase(const Reader *reader, const char *phase)
{
    return ck_ranking_find(&reader->costs->rankings[CK_RANK_PHASES], phase) != NULL;
}

static bool is_from_nvcc(const Reader *reader)
{
    return has_phase(reader, CK_NVCC_FRONT_END) || has_phase(reader, CK_NVCC_HOST_FRONT_END);
}

static bool is_for_device(const Reader *reader)
{
    return reader->names_gpu_pass || ck_time_trace_is_named_as_device(reader->path);
}

/* Profilers, linkers and build tools write this format too. Of links, only a device's counts: under
 * the new offload driver it generates the machine code. */
static bool is_from_compiler(const Reader *reader)
{
    static const char *const phases[] = {WHOLE_COMPILE, "Frontend", "Source", "InstantiateClass",
                                         "InstantiateFunction"};
    for (size_t i = 0; i < G_N_ELEMENTS(phases); i++)
        if (has_phase(reader, phases[i]))
            return true;
    return is_from_nvcc(reader) || (has_phase(reader, WHOLE_LINK) && is_for_device(reader));
}

static bool check_whole(const Reader *reader, GError **error)
{
    if (!is_from_compiler(reader))
        return ck_fail(error, CK_ERROR_NOT_FOUND, "%s is not a compiler's time trace",
                       reader->path);
    const char *flaw = reader->flaw         ? reader->flaw
                       : reader->begun->len ? "an event begins and never ends"
                                            : NULL;
    return !flaw || ck_fail(error, CK_ERROR_FORMAT, "%s is damaged: %s", reader->path, flaw);
}

/* clang writes a trace for each pass; nvcc writes one for all, with a process for each step. */
static void charge_spans(const Reader *reader)
{
    const bool by_nvcc = is_from_nvcc(reader);
    const bool for_device = by_nvcc || is_for_device(reader);
    CkPass passes[CK_TIME_TRACE_MAX_THREADS];
    for (guint i = 0; i < G_N_ELEMENTS(passes); i++)
        passes[i] = for_device ? CK_PASS_DEVICE : CK_PASS_HOST;
    for (guint i = 0; by_nvcc && i < reader->threads->len; i++)
        if (g_array_index(reader->threads, Thread, i).is_nvcc_host_step)
            passes[i] = CK_PASS_HOST;
    ck_timeline_charge(reader->spans, passes);
}

static void add_file(CkCosts *costs, const char *name)
{
    CkRanked *file = ck_ranking_entry(&costs->rankings[CK_RANK_FILES], name);
    for (CkPass pass = 0; pass < CK_PASS_COUNT; pass++) {
        const CkCost all = ck_ranking_cost(&costs->rankings[CK_RANK_PHASES], pass);
        const CkCost templates = ck_ranking_cost(&costs->rankings[CK_RANK_FAMILIES], pass);
        file->costs[pass] = (CkCost){all.count > 0, all.self_us, all.self_us, templates.self_us};
    }
}

CkCosts *ck_time_trace_read(const char *path, const char *name, GError **error)
{
    g_autoptr(CkCosts) costs = ck_costs_new();
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(CkSpan));
    g_autoptr(GArray) begun = g_array_new(FALSE, FALSE, sizeof(CkSpan));
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(Thread));
    Reader reader = {path, costs, spans, begun, threads, .summed_us = -1};
    if (!ck_time_trace_each_event(path, on_event, &reader, error))
        return NULL;
    fall_back_on_summary(&reader);
    if (!check_whole(&reader, error))
        return NULL;
    charge_spans(&reader);
    add_file(costs, name);
    return g_steal_pointer(&costs);
}
