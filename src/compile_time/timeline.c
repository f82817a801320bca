#include "compile_time/timeline.h"

enum {
    /* A class's members are of one family, and call each other a few levels deep. */
    RECURSION_DEPTH = 8
};

typedef struct {
    uint64_t end;
    CkRanked *entry;
    CkPass pass;
    guint chain; /* how many of its own family lie directly around it */
} OpenSpan;

/* Spans that take time from each other. */
typedef struct {
    GArray *open; /* of OpenSpan, the innermost last */
    uint64_t now;
} Layer;

static void advance(Layer *layer, uint64_t time)
{
    guint depth = layer->open->len;
    for (; depth > 0; depth--) {
        const OpenSpan *inner = &g_array_index(layer->open, OpenSpan, depth - 1);
        const uint64_t until = CLAMP(inner->end, layer->now, time);
        for (CkRanked *entry = inner->entry; entry; entry = entry->family)
            entry->costs[inner->pass].self_us += until - layer->now;
        layer->now = until;
        if (inner->end > time)
            break;
    }
    g_array_set_size(layer->open, depth);
    layer->now = time;
}

static void enter(Layer *layer, const CkSpan *span, CkRanked *entry, CkPass pass)
{
    advance(layer, span->start);
    OpenSpan opened = {span->end, entry, pass, 0};
    if (entry->family && layer->open->len > 0) {
        const OpenSpan *outer = &g_array_index(layer->open, OpenSpan, layer->open->len - 1);
        opened.chain = outer->entry->family == entry->family ? outer->chain + 1 : 0;
        entry->family->costs[pass].recursions += opened.chain >= RECURSION_DEPTH;
    }
    g_array_append_val(layer->open, opened);
    for (; entry; entry = entry->family) {
        const uint64_t from = MAX(span->start, entry->covered_until);
        entry->costs[pass].traces = 1;
        entry->covered_until = MAX(span->end, from);
        entry->costs[pass].total_us += entry->covered_until - from;
        entry->costs[pass].count++;
    }
}

static int outer_last(gconstpointer a, gconstpointer b)
{
    const CkSpan *first = a;
    const CkSpan *second = b;
    if (first->start != second->start)
        return first->start > second->start ? -1 : 1;
    return (first->end > second->end) - (first->end < second->end);
}

void ck_timeline_charge(GArray *spans, const CkPass *passes)
{
    enum {
        PHASES,
        TEMPLATES,
        HEADERS,
        LAYER_COUNT
    };
    Layer layers[LAYER_COUNT];
    for (int i = 0; i < LAYER_COUNT; i++)
        layers[i] = (Layer){g_array_new(FALSE, FALSE, sizeof(OpenSpan)), 0};

    /* The sort is stable, so walking backwards meets the outer of two equal spans first. */
    g_array_sort(spans, outer_last);
    for (guint i = spans->len; i > 0; i--) {
        const CkSpan *span = &g_array_index(spans, CkSpan, i - 1);
        const CkPass pass = passes[span->start / CK_TIMELINE_THREAD_LENGTH];
        enter(&layers[PHASES], span, span->phase, pass);
        if (span->subject)
            enter(&layers[span->subject->family ? TEMPLATES : HEADERS], span, span->subject, pass);
    }
    for (int i = 0; i < LAYER_COUNT; i++) {
        advance(&layers[i], UINT64_MAX);
        g_array_unref(layers[i].open);
    }
}
