#include "kernel/loops.h"

#define NONE G_MAXUINT

/* One for each instruction. Its edges are numbered 2 * index, to the next instruction, and
 * 2 * index + 1, to its target. */
typedef struct {
    guint first_edge_in;
    guint next_edge_in[2]; /* after each of its own edges, among those to the same node */
    guint entered;         /* when the depth-first search did; 0 until then */
    guint left;
    guint edges_taken;

    guint header;    /* of the innermost loop around it that is known so far, or NONE */
    guint outermost; /* a shortcut up the chain of headers; itself at the top */
    guint size;      /* for a header: of its loop, with the inner ones */
    guint matrix;
    bool is_header;
    bool has_inner_loop;
    bool has_inner_matrix;
} Node;

typedef struct {
    const CkAssembly *assembly;
    Node *nodes;
    guint count;
    GArray *order; /* of indices, as the search entered them */
} Flow;

static guint successor(const Flow *flow, guint index, guint which)
{
    const CkInstruction *instruction = ck_assembly_at(flow->assembly, index);
    if (which == 1)
        return instruction->branches ? instruction->target : NONE;
    const bool has_next =
        index + 1 < flow->count && !ck_assembly_at(flow->assembly, index + 1)->function;
    return has_next && !instruction->ends_flow ? index + 1 : NONE;
}

static void link_edges(Flow *flow)
{
    for (guint i = 0; i < flow->count; i++)
        flow->nodes[i] =
            (Node){.first_edge_in = NONE,
                   .header = NONE,
                   .outermost = i,
                   .size = 1,
                   .matrix = ck_assembly_at(flow->assembly, i)->kind == CK_INSTRUCTION_MATRIX};
    for (guint edge = 0; edge < 2 * flow->count; edge++) {
        const guint to = successor(flow, edge / 2, edge % 2);
        if (to == NONE)
            continue;
        flow->nodes[edge / 2].next_edge_in[edge % 2] = flow->nodes[to].first_edge_in;
        flow->nodes[to].first_edge_in = edge;
    }
}

static void enter(Flow *flow, guint index, GArray *path)
{
    g_array_append_val(flow->order, index);
    g_array_append_val(path, index);
    flow->nodes[index].entered = flow->order->len;
}

/* Code that no known branch reaches, such as a called function, starts a search of its own. */
static void search(Flow *flow)
{
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(guint));
    for (guint root = 0; root < flow->count; root++) {
        if (!flow->nodes[root].entered)
            enter(flow, root, path);
        while (path->len > 0) {
            const guint index = g_array_index(path, guint, path->len - 1);
            Node *node = &flow->nodes[index];
            if (node->edges_taken == 2) {
                node->left = flow->order->len;
                g_array_set_size(path, path->len - 1);
                continue;
            }
            const guint next = successor(flow, index, node->edges_taken++);
            if (next != NONE && !flow->nodes[next].entered)
                enter(flow, next, path);
        }
    }
}

static guint find_outermost(Flow *flow, guint index)
{
    Node *nodes = flow->nodes;
    while (nodes[index].outermost != index)
        index = nodes[index].outermost = nodes[nodes[index].outermost].outermost;
    return index;
}

/* Those that the search reached from `header`, so that an edge from them to it closes a loop. */
static void add_predecessors(const Flow *flow, guint index, const Node *header, GArray *pending)
{
    for (guint edge = flow->nodes[index].first_edge_in; edge != NONE;
         edge = flow->nodes[edge / 2].next_edge_in[edge % 2]) {
        const guint from = edge / 2;
        if (flow->nodes[from].entered >= header->entered &&
            flow->nodes[from].entered <= header->left)
            g_array_append_val(pending, from);
    }
}

/* Inner loops have been gathered already, and each stands for all that it holds. */
static void gather_loop(Flow *flow, guint index, GArray *pending)
{
    Node *header = &flow->nodes[index];
    add_predecessors(flow, index, header, pending);
    header->is_header = pending->len > 0;
    while (pending->len > 0) {
        const guint next = find_outermost(flow, g_array_index(pending, guint, pending->len - 1));
        g_array_set_size(pending, pending->len - 1);
        if (next == index)
            continue;
        Node *member = &flow->nodes[next];
        member->header = member->outermost = index;
        header->size += member->size;
        header->matrix += member->matrix;
        header->has_inner_loop |= member->is_header;
        header->has_inner_matrix |= member->is_header && member->matrix > 0;
        add_predecessors(flow, next, header, pending);
    }
}

static guint choose_header(const Flow *flow)
{
    guint best = NONE;
    for (guint i = 0; i < flow->count; i++) {
        const Node *loop = &flow->nodes[i];
        if (!loop->is_header || (loop->matrix ? loop->has_inner_matrix : loop->has_inner_loop))
            continue;
        const Node *rival = best == NONE ? NULL : &flow->nodes[best];
        if (!rival || loop->matrix > rival->matrix ||
            (loop->matrix == rival->matrix && loop->size > rival->size))
            best = i;
    }
    return best;
}

CkLoop ck_assembly_mark_hot_loop(CkAssembly *assembly)
{
    g_autofree Node *nodes = g_new(Node, assembly->instructions->len);
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(guint));
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(guint));
    Flow flow = {assembly, nodes, assembly->instructions->len, order};
    link_edges(&flow);
    search(&flow);
    for (guint i = order->len; i > 0; i--)
        gather_loop(&flow, g_array_index(order, guint, i - 1), pending);

    const guint best = choose_header(&flow);
    CkLoop loop = {0};
    /* In this order, a header comes before what its loop holds. */
    for (guint i = 0; i < order->len; i++) {
        const guint index = g_array_index(order, guint, i);
        const guint header = nodes[index].header;
        CkInstruction *instruction = ck_assembly_at(assembly, index);
        instruction->is_hot =
            index == best || (header != NONE && ck_assembly_at(assembly, header)->is_hot);
        loop.instructions += instruction->is_hot;
        if (instruction->is_hot && instruction->kind != CK_INSTRUCTION_OTHER)
            loop.counts[instruction->kind]++;
    }
    return loop;
}
