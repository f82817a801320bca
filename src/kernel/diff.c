#include "kernel/diff.h"

#define CONTEXT 3u
#define UNMATCHED G_MAXUINT

typedef struct {
    const CkAssembly *assembly;
    guint count;
    guint *keys;    /* equal for equal texts */
    guint *partner; /* on the other side, or UNMATCHED */
} Side;

static void clear_side(Side *side)
{
    g_free(side->keys);
    g_free(side->partner);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, clear_side)

static Side new_side(const CkAssembly *assembly, GHashTable *keys)
{
    const guint count = assembly->instructions->len;
    const Side side = {assembly, count, g_new(guint, count + 1), g_new(guint, count + 1)};
    for (guint i = 0; i < count; i++) {
        char *text = (char *)ck_assembly_at(assembly, i)->text;
        if (!g_hash_table_contains(keys, text))
            g_hash_table_insert(keys, text, GUINT_TO_POINTER(g_hash_table_size(keys)));
        side.keys[i] = GPOINTER_TO_UINT(g_hash_table_lookup(keys, text));
        side.partner[i] = UNMATCHED;
    }
    return side;
}

/* Myers's algorithm, from one point on. A path of `edits` edits, of which `removals` are removals,
 * reaches `reach[edits * (edits + 1) / 2 + removals]` instructions into `a`; -1 if there is none.
 */
typedef struct {
    Side *a;
    Side *b;
    int a_start;
    int b_start;
    int *reach;
} Search;

static int *reach_of(const Search *search, int edits, int removals)
{
    return &search->reach[edits * (edits + 1) / 2 + removals];
}

static int b_position(const Search *search, int edits, int removals, int x)
{
    return search->b_start + (x - search->a_start) + edits - 2 * removals;
}

/* Where in `a` the path's last edit leaves it, or -1. */
static int after_edit(const Search *search, int edits, int removals, bool *removes)
{
    if (edits == 0)
        return search->a_start;
    int added = removals < edits ? *reach_of(search, edits - 1, removals) : -1;
    int removed = removals > 0 ? *reach_of(search, edits - 1, removals - 1) : -1;
    if (b_position(search, edits, removals, added) > (int)search->b->count)
        added = -1;
    removed = removed >= 0 && removed < (int)search->a->count ? removed + 1 : -1;
    *removes = removed > added;
    return MAX(added, removed);
}

static int extend(const Search *search, int edits, int removals)
{
    bool removes = false;
    int x = after_edit(search, edits, removals, &removes);
    for (int y = b_position(search, edits, removals, x);
         x >= 0 && x < (int)search->a->count && y < (int)search->b->count &&
         search->a->keys[x] == search->b->keys[y];
         y++)
        x++;
    return *reach_of(search, edits, removals) = x;
}

static void match_path(const Search *search, int edits, int removals)
{
    for (bool removes = false; edits >= 0; edits--, removals -= removes) {
        for (int x = after_edit(search, edits, removals, &removes);
             x < *reach_of(search, edits, removals); x++) {
            const int y = b_position(search, edits, removals, x);
            search->a->partner[x] = (guint)y;
            search->b->partner[y] = (guint)x;
        }
    }
}

/* Matches up to the end, or as far as any path gets within the limit. */
static void advance(Search *search)
{
    const int total = (int)(search->a->count + search->b->count);
    for (int edits = 0;; edits++) {
        int best = 0;
        int furthest = -1;
        for (int removals = 0; removals <= edits; removals++) {
            const int x = extend(search, edits, removals);
            if (x >= 0 && x + b_position(search, edits, removals, x) > furthest) {
                furthest = x + b_position(search, edits, removals, x);
                best = removals;
            }
        }
        if (furthest < total && edits < CK_DIFF_MAX_EXACT)
            continue;
        match_path(search, edits, best);
        search->a_start = *reach_of(search, edits, best);
        search->b_start = furthest - search->a_start;
        return;
    }
}

static void match(Side *a, Side *b)
{
    g_autofree int *reach = g_new(int, (CK_DIFF_MAX_EXACT + 1) * (CK_DIFF_MAX_EXACT + 2) / 2);
    Search search = {a, b, 0, 0, reach};
    while (search.a_start < (int)a->count && search.b_start < (int)b->count)
        advance(&search);
}

/* For each instruction, how many before it are matched. */
static guint *count_matches(const Side *side)
{
    guint *counts = g_new0(guint, side->count + 1);
    for (guint i = 0; i < side->count; i++)
        counts[i + 1] = counts[i] + (side->partner[i] != UNMATCHED);
    return counts;
}

static void unmatch_redirected_branches(Side *a, Side *b)
{
    g_autofree guint *a_counts = count_matches(a);
    g_autofree guint *b_counts = count_matches(b);
    for (guint x = 0; x < a->count; x++) {
        const guint y = a->partner[x];
        if (y == UNMATCHED)
            continue;
        const guint from = ck_assembly_at(a->assembly, x)->target;
        const guint to = ck_assembly_at(b->assembly, y)->target;
        if (from == CK_NO_TARGET || to == CK_NO_TARGET ? from != to
                                                       : a_counts[from] != b_counts[to])
            a->partner[x] = b->partner[y] = UNMATCHED;
    }
}

typedef struct {
    CkLineKind kind;
    const CkAssembly *assembly;
    guint index;
    guint position; /* in the later build */
} Step;

static GArray *list_steps(const Side *a, const Side *b)
{
    GArray *steps = g_array_new(false, false, sizeof(Step));
    for (guint x = 0, y = 0; x < a->count || y < b->count;) {
        Step step = {CK_LINE_CODE, b->assembly, y, y};
        if (x < a->count && a->partner[x] == UNMATCHED)
            step = (Step){CK_LINE_REMOVED, a->assembly, x, y};
        else if (y < b->count && b->partner[y] == UNMATCHED)
            step.kind = CK_LINE_ADDED;
        x += step.kind != CK_LINE_ADDED;
        y += step.kind != CK_LINE_REMOVED;
        g_array_append_val(steps, step);
    }
    return steps;
}

static bool is_near_change(const GArray *steps, guint index)
{
    for (guint i = index - MIN(index, CONTEXT); i <= index + CONTEXT && i < steps->len; i++)
        if (g_array_index(steps, Step, i).kind != CK_LINE_CODE)
            return true;
    return false;
}

static void add_part(GArray *lines, const GArray *steps, guint first, guint end)
{
    bool is_hot = false;
    for (guint i = first; i < end; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        is_hot |= step->kind != CK_LINE_CODE && ck_assembly_at(step->assembly, step->index)->is_hot;
    }
    ck_lines_add(lines, CK_LINE_NOTE, "@@ instruction %u%s @@",
                 g_array_index(steps, Step, first).position + 1, is_hot ? ", hot loop" : "");
    for (guint i = first; i < end; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        const char *margin = step->kind == CK_LINE_CODE    ? "  "
                             : step->kind == CK_LINE_ADDED ? "+ "
                                                           : "- ";
        ck_lines_add_instruction(lines, step->kind, margin, step->assembly, step->index);
    }
}

GArray *ck_assembly_diff(const CkAssembly *before, const CkAssembly *after)
{
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(Side) a = new_side(before, keys);
    g_auto(Side) b = new_side(after, keys);
    match(&a, &b);
    unmatch_redirected_branches(&a, &b);

    g_autoptr(GArray) steps = list_steps(&a, &b);
    GArray *lines = ck_lines_new();
    for (guint first = 0, end = 0; first < steps->len; first = ++end) {
        while (end < steps->len && is_near_change(steps, end))
            end++;
        if (end > first)
            add_part(lines, steps, first, end);
    }
    return lines;
}
