#include "builder/remaining.h"

#include "builder/ninja_log.h"
#include "sched/report.h"

#include <sys/stat.h>

enum {
    MAX_DEPTH = 2000
};

typedef struct {
    bool is_known;
    bool will_change;
    gint64 mtime; /* -1 for a missing file */
    double ready; /* seconds from now, given any number of CPUs */
} State;

typedef struct {
    const CkRemainingQuery *query;
    bool everything;
    GHashTable *log;
    GArray *states;      /* of State, by node id */
    GHashTable *outputs; /* CkStep -> the CkNode by which it was first reached */
    GHashTable *running; /* CkStep -> CkJobCost */
    unsigned depth;
    CkRemaining found;
} Walk;

static gint64 modification_time(const Walk *walk, const CkNode *node)
{
    return ck_ninja_mtime(walk->query->build_dir, node->path);
}

static State visit(Walk *walk, const CkNode *node);

/* `nodes` may be NULL. */
static void gather(Walk *walk, const GPtrArray *nodes, State *all)
{
    for (guint i = 0; nodes && i < nodes->len; i++) {
        const State state = visit(walk, nodes->pdata[i]);
        all->will_change |= state.will_change;
        all->mtime = MAX(all->mtime, state.mtime);
        all->ready = MAX(all->ready, state.ready);
    }
}

/* Counts the job, and returns the seconds that it still needs. */
static double add_job(Walk *walk, const CkNode *output)
{
    const CkRemainingQuery *query = walk->query;
    const double whole = ck_ninja_log_seconds(query->log_before, query->history, output->path);
    const CkJobCost *running = g_hash_table_lookup(walk->running, output->step);
    g_hash_table_remove(walk->running, output->step);
    const double left = MAX(whole, 0) - (running ? running->seconds : 0);
    CkRemaining *found = &walk->found;
    found->jobs++;
    found->untimed += whole < 0;
    found->seconds += MAX(left, 0);
    found->longest_overrun = MAX(found->longest_overrun, -left);
    return MAX(left, 0);
}

static State visit_job(Walk *walk, const CkNode *output, State inputs, double may_start)
{
    const CkLogEntry *before = g_hash_table_lookup(walk->query->log_before, output->path);
    const CkLogEntry *now = g_hash_table_lookup(walk->log, output->path);
    State state = {.mtime = modification_time(walk, output)};
    if (now && (!before || memcmp(now, before, sizeof *now) != 0))
        return state;
    int64_t ignored = 0;
    g_autoptr(GPtrArray) headers = ck_deps_log_find(walk->query->deps, output, &ignored);
    gather(walk, headers, &inputs);
    const bool is_made = state.mtime >= 0 && before && before->mtime > 0;
    state.will_change = walk->everything || !is_made || inputs.will_change ||
                        inputs.mtime > MAX(state.mtime, before->mtime);
    state.ready = MAX(inputs.ready, may_start) + (state.will_change ? add_job(walk, output) : 0);
    return state;
}

static State visit_step(Walk *walk, const CkNode *output)
{
    const CkNode *sibling = g_hash_table_lookup(walk->outputs, output->step);
    if (sibling)
        return visit(walk, sibling);
    g_hash_table_insert(walk->outputs, output->step, (gpointer)output);
    g_auto(CkStepInputs) step = {0};
    ck_manifest_read_step(walk->query->manifest, output->step, &step);
    State inputs = {0};
    State earlier = {0};
    gather(walk, step.inputs, &inputs);
    gather(walk, step.order_only, &earlier);
    if (!step.is_phony)
        return visit_job(walk, output, inputs, earlier.ready);
    inputs.ready = MAX(inputs.ready, earlier.ready);
    return inputs;
}

static State visit(Walk *walk, const CkNode *node)
{
    if (node->id >= walk->states->len)
        g_array_set_size(walk->states, node->id + 1024);
    State state = g_array_index(walk->states, State, node->id);
    if (state.is_known || walk->depth == MAX_DEPTH)
        return state;
    g_array_index(walk->states, State, node->id).is_known = true;
    walk->depth++;
    state = node->step ? visit_step(walk, node) : (State){.mtime = modification_time(walk, node)};
    walk->depth--;
    state.is_known = true;
    return g_array_index(walk->states, State, node->id) = state;
}

CkRemaining ck_remaining_find(const CkRemainingQuery *query, const GArray *running, bool everything)
{
    g_autoptr(GHashTable) log = ck_ninja_log_read(query->build_dir);
    g_autoptr(GArray) states = g_array_new(FALSE, TRUE, sizeof(State));
    g_autoptr(GHashTable) outputs = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_step = g_hash_table_new(NULL, NULL);
    Walk walk = {query, everything, log, states, outputs, by_step, 0, {0}};
    /* A custom command is not known by its output, so all of its time counts as overrun. Of those,
     * which share the key NULL, the one that has run longest is entered last. */
    for (guint i = running->len; i-- > 0;) {
        CkJobCost *job = &g_array_index(running, CkJobCost, i);
        g_hash_table_insert(by_step, ck_manifest_node(query->manifest, job->output)->step, job);
    }
    g_autoptr(GPtrArray) goals = g_ptr_array_new();
    for (guint i = 0; i < MAX(query->targets->len, 1); i++)
        g_ptr_array_add(goals,
                        ck_manifest_node(query->manifest,
                                         query->targets->len ? query->targets->pdata[i] : "all"));
    State all = {0};
    gather(&walk, goals, &all);
    walk.found.longest_chain = all.ready;
    g_autoptr(GList) unforeseen = g_hash_table_get_values(by_step);
    for (const GList *job = unforeseen; job; job = job->next)
        walk.found.longest_overrun =
            MAX(walk.found.longest_overrun, ((const CkJobCost *)job->data)->seconds);
    return walk.found;
}
