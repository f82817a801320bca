#include "tune/split/share.h"

#include "tune/split/candidates.h"
#include "tune/split/cost.h"

/* Compiling a kernel takes about as long as timing it on this many sizes. */
enum {
    COMPILE_COST = 40
};

static const CkConfigGroup *group_at(const CkConfig *config, guint index)
{
    return &g_array_index(config->groups, CkConfigGroup, index);
}

static double sizes_at(const CkConfigGroup *group, guint entry)
{
    return g_array_index(group->entries, CkSizeEntry, entry).sizes;
}

static void clear_share(gpointer data)
{
    const CkShare *share = data;
    g_array_unref(share->entries);
}

static GArray *new_shares(void)
{
    GArray *shares = g_array_new(FALSE, FALSE, sizeof(CkShare));
    g_array_set_clear_func(shares, clear_share);
    return shares;
}

static void open_share(GArray *shares, const CkConfigGroup *group)
{
    const CkShare share = {.group = group,
                           .entries = g_array_new(FALSE, FALSE, sizeof(guint)),
                           .node = group->node,
                           .kernels = group->kernels};
    g_array_append_val(shares, share);
}

static void give(CkShare *share, guint entry)
{
    g_array_append_val(share->entries, entry);
    share->sizes += sizes_at(share->group, entry);
}

/* The places of the entries that are sizes. */
static GArray *list_sizes(const CkConfigGroup *group)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < group->entries->len; i++)
        if (sizes_at(group, i) > 0)
            g_array_append_val(places, i);
    return places;
}

static int compare(double a, double b)
{
    return (a > b) - (a < b);
}

static int by_place(gconstpointer a, gconstpointer b)
{
    return compare(*(const guint *)a, *(const guint *)b);
}

/* Gives MinStride to each share from `first` on, and restores the config's order. */
static void finish_group(GArray *shares, guint first, const CkConfigGroup *group)
{
    guint stride = 0;
    while (stride < group->entries->len && sizes_at(group, stride) > 0)
        stride++;
    for (guint i = first; i < shares->len; i++) {
        CkShare *share = &g_array_index(shares, CkShare, i);
        if (stride < group->entries->len)
            give(share, stride);
        g_array_sort(share->entries, by_place);
    }
}

GArray *ck_share_by_count(const CkConfig *config, guint task_size)
{
    GArray *shares = new_shares();
    for (guint g = 0; g < config->groups->len; g++) {
        const CkConfigGroup *group = group_at(config, g);
        g_autoptr(GArray) places = list_sizes(group);
        const guint first = shares->len;
        for (guint i = 0; i < places->len; i++) {
            if (i % task_size == 0)
                open_share(shares, group);
            give(&g_array_index(shares, CkShare, shares->len - 1), g_array_index(places, guint, i));
        }
        finish_group(shares, first, group);
    }
    return shares;
}

/* A group's claim to more tasks. */
typedef struct {
    const CkConfigGroup *group;
    GArray *largest_first; /* of guint */
    guint tasks;
    guint alone; /* entries so large that each fills a task, which more tasks cannot speed up */
    double rest; /* sizes in the other entries */
} Claim;

static int by_falling_sizes(gconstpointer a, gconstpointer b, gpointer group)
{
    return compare(sizes_at(group, *(const guint *)b), sizes_at(group, *(const guint *)a));
}

static Claim open_claim(const CkConfigGroup *group)
{
    Claim claim = {.group = group, .largest_first = list_sizes(group), .tasks = 1};
    g_array_sort_with_data(claim.largest_first, by_falling_sizes, (gpointer)group);
    for (guint i = 0; i < group->entries->len; i++)
        claim.rest += sizes_at(group, i);
    return claim;
}

static double sizes_per_task(const Claim *claim)
{
    return claim->rest / (claim->tasks - claim->alone);
}

static void grant_task(Claim *claim)
{
    for (claim->tasks++; claim->alone + 1 < claim->tasks; claim->alone++) {
        const double largest =
            sizes_at(claim->group, g_array_index(claim->largest_first, guint, claim->alone));
        if (largest <= sizes_per_task(claim))
            break;
        claim->rest -= largest;
    }
}

/* Ties go to the earlier element of the array that both are in. */
static int first_if_tied(int order, gconstpointer a, gconstpointer b)
{
    return order ? order : (a > b) - (a < b);
}

static double need(const Claim *claim)
{
    return claim->tasks < claim->largest_first->len ? claim->group->kernels * sizes_per_task(claim)
                                                    : -G_MAXDOUBLE;
}

static int by_falling_need(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return first_if_tied(compare(need(b), need(a)), a, b);
}

static void grant_tasks(Claim *claims, guint count, guint tasks)
{
    g_autoptr(GSequence) queue = g_sequence_new(NULL);
    for (guint i = 0; i < count; i++)
        g_sequence_insert_sorted(queue, &claims[i], by_falling_need, NULL);
    for (guint granted = count; granted < tasks; granted++) {
        GSequenceIter *head = g_sequence_get_begin_iter(queue);
        Claim *claim = g_sequence_get(head);
        if (claim->tasks == claim->largest_first->len)
            break;
        grant_task(claim);
        g_sequence_sort_changed(head, by_falling_need, NULL);
    }
}

static int by_rising_load(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return first_if_tied(compare(((const CkShare *)a)->sizes, ((const CkShare *)b)->sizes), a, b);
}

/* The largest entry goes to the lightest task. Equal entries are thus dealt out in turn, which also
 * spreads the big matrices at the end of a list. */
static void deal(GArray *shares, const Claim *claim)
{
    const guint first = shares->len;
    for (guint i = 0; i < claim->tasks; i++)
        open_share(shares, claim->group);
    g_autoptr(GSequence) queue = g_sequence_new(NULL);
    for (guint i = first; i < shares->len; i++)
        g_sequence_append(queue, &g_array_index(shares, CkShare, i));
    for (guint i = 0; i < claim->largest_first->len; i++) {
        GSequenceIter *lightest = g_sequence_get_begin_iter(queue);
        give(g_sequence_get(lightest), g_array_index(claim->largest_first, guint, i));
        g_sequence_sort_changed(lightest, by_rising_load, NULL);
    }
    finish_group(shares, first, claim->group);
}

GArray *ck_share_by_cost(const CkConfig *config, guint tasks)
{
    const guint count = config->groups->len;
    g_autofree Claim *claims = g_new(Claim, count);
    for (guint i = 0; i < count; i++)
        claims[i] = open_claim(group_at(config, i));
    grant_tasks(claims, count, tasks);
    GArray *shares = new_shares();
    for (guint i = 0; i < count; i++) {
        deal(shares, &claims[i]);
        g_array_unref(claims[i].largest_first);
    }
    return shares;
}

/* A group's claim to more parts of its candidates. */
typedef struct {
    double cost;
    double most;
    guint parts;
} KernelClaim;

static double cost_of_part(const KernelClaim *claim)
{
    return claim->parts < claim->most ? claim->cost / claim->parts : -1;
}

static int by_falling_part(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return first_if_tied(compare(cost_of_part(b), cost_of_part(a)), a, b);
}

static KernelClaim *grant_parts(const CkConfig *config, guint tasks)
{
    KernelClaim *claims = g_new(KernelClaim, config->groups->len);
    g_autoptr(GSequence) queue = g_sequence_new(NULL);
    for (guint i = 0; i < config->groups->len; i++) {
        const CkConfigGroup *group = group_at(config, i);
        double sizes = COMPILE_COST;
        for (guint entry = 0; entry < group->entries->len; entry++)
            sizes += sizes_at(group, entry);
        claims[i] = (KernelClaim){group->kernels * sizes, ck_candidates_most_parts(group->node), 1};
        g_sequence_insert_sorted(queue, &claims[i], by_falling_part, NULL);
    }
    for (guint granted = config->groups->len; granted < tasks; granted++) {
        GSequenceIter *head = g_sequence_get_begin_iter(queue);
        KernelClaim *claim = g_sequence_get(head);
        if (cost_of_part(claim) < 0)
            break;
        claim->parts++;
        g_sequence_sort_changed(head, by_falling_part, NULL);
    }
    return claims;
}

GArray *ck_share_by_kernels(const CkConfig *config, guint tasks)
{
    g_autofree KernelClaim *claims = grant_parts(config, tasks);
    GArray *shares = new_shares();
    for (guint g = 0; g < config->groups->len; g++) {
        const CkConfigGroup *group = group_at(config, g);
        g_autoptr(GPtrArray) parts = ck_candidates_cut(config->doc, group->node, claims[g].parts);
        for (guint i = 0; i < parts->len; i++) {
            open_share(shares, group);
            CkShare *share = &g_array_index(shares, CkShare, shares->len - 1);
            share->node = parts->pdata[i];
            share->kernels = ck_cost_count_kernels(share->node);
            for (guint entry = 0; entry < group->entries->len; entry++)
                give(share, entry);
        }
    }
    return shares;
}
