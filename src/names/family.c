#include "names/family.h"

#define LEADING_WORDS_LENGTH 48

CkNameNode *ck_name_family_parse_words(CkNameForest *forest, const char *name)
{
    g_auto(GStrv) words = g_strsplit(name, "_", -1);
    CkNameNode *tree = ck_name_forest_leaf(forest, words[0] ? words[0] : "");
    CkNameNode **link = &tree->arguments;
    for (size_t i = 1; words[0] && words[i]; i++) {
        *link = ck_name_forest_leaf(forest, words[i]);
        link = &(*link)->next;
    }
    return tree;
}

/* Trees in one class have looked the same so far. */
typedef struct {
    guint *class_of;
    guint tree_count;
    guint class_count;
} Classes;

/* The node that one tree has at the position in hand. */
typedef struct {
    CkNameNode *node;
    guint tree;
    guint class;
} Place;

/* A tree that has run out of arguments has a NULL node. */
static int compare_nodes(const CkNameNode *a, const CkNameNode *b)
{
    if (!a || !b)
        return (a != NULL) - (b != NULL);
    const int by_head = strcmp(a->head, b->head);
    return by_head != 0 || a->tail == b->tail ? by_head : strcmp(a->tail, b->tail);
}

static int compare_places(const void *left, const void *right)
{
    const Place *a = left;
    const Place *b = right;
    if (a->class != b->class)
        return a->class < b->class ? -1 : 1;
    return compare_nodes(a->node, b->node);
}

static bool all_alike(const Place *places, guint count)
{
    for (guint i = 1; i < count; i++)
        if (compare_nodes(places[0].node, places[i].node) != 0)
            return false;
    return true;
}

/* Splits each class whose trees differ at this position, and says whether any did. */
static bool split_classes(Classes *classes, Place *places, guint count)
{
    if (all_alike(places, count))
        return false;
    for (guint i = 0; i < count; i++)
        places[i].class = classes->class_of[places[i].tree];
    qsort(places, count, sizeof *places, compare_places);

    const guint count_before = classes->class_count;
    for (guint i = 1; i < count; i++) {
        if (places[i].class != places[i - 1].class)
            continue;
        classes->class_of[places[i].tree] = compare_places(&places[i - 1], &places[i]) == 0
                                                ? classes->class_of[places[i - 1].tree]
                                                : classes->class_count++;
    }
    return classes->class_count > count_before;
}

static void mark_arguments(Classes *classes, const Place *parents, guint parent_count)
{
    g_autofree Place *places = g_new(Place, parent_count);
    guint count = 0;
    for (guint i = 0; i < parent_count; i++)
        if (parents[i].node && parents[i].node->arguments)
            places[count++] = (Place){parents[i].node->arguments, parents[i].tree, 0};

    while (count > 1 && classes->class_count < classes->tree_count) {
        const bool tells_apart = split_classes(classes, places, count);
        mark_arguments(classes, places, count);
        guint left = 0;
        for (guint i = 0; i < count; i++) {
            CkNameNode *node = places[i].node;
            if (!node)
                continue;
            node->marked = node->differs = tells_apart;
            for (const CkNameNode *inner = node->arguments; inner; inner = inner->next)
                node->marked |= inner->marked;
            places[left++] = (Place){node->next, places[i].tree, 0};
        }
        count = left;
    }
}

void ck_name_family_mark(const GPtrArray *trees)
{
    g_autofree guint *class_of = g_new0(guint, trees->len);
    g_autofree Place *places = g_new(Place, trees->len);
    for (guint i = 0; i < trees->len; i++) {
        places[i] = (Place){trees->pdata[i], i, 0};
        places[i].node->differs = true; /* from other families */
    }
    Classes classes = {class_of, trees->len, 1};
    mark_arguments(&classes, places, trees->len);
}

void ck_name_family_write_head(const CkNameNode *node, bool whole, GString *out)
{
    const size_t first_word = strcspn(node->head, "_");
    const bool cut = !whole && strlen(node->head) > CK_NAME_SMALL_ARGUMENT_LENGTH &&
                     first_word > 0 && node->head[first_word];
    g_string_append_len(out, node->head, cut ? (gssize)first_word : -1);
    g_string_append(out, cut ? "…" : "");
}

static void write_marked(const CkNameNode *node, bool every_argument, GString *out)
{
    if (node->length <= CK_NAME_SMALL_ARGUMENT_LENGTH || !node->arguments) {
        ck_name_node_write(node, out);
        return;
    }
    ck_name_family_write_head(node, node->differs, out);
    const char *separator = "<";
    bool in_gap = false;
    for (const CkNameNode *argument = node->arguments; argument; argument = argument->next) {
        const bool shown = every_argument || argument->marked;
        if (shown)
            write_marked(argument, false, g_string_append(out, separator));
        else if (!in_gap)
            g_string_append(g_string_append(out, separator), "…");
        in_gap = !shown;
        separator = ", ";
    }
    g_string_append(g_string_append_c(out, '>'), node->tail);
}

void ck_name_family_write(const CkNameNode *tree, GString *out)
{
    if (tree->length <= CK_NAME_COMFORTABLE_LENGTH)
        ck_name_node_write(tree, out);
    else
        write_marked(tree, ck_name_node_count_arguments(tree) <= CK_NAME_FEW_ARGUMENTS, out);
}

/* "MT256x128x64" or "tilesize128x128x64" */
static bool is_tile(const char *word)
{
    for (const char *x = strchr(word, 'x'); x; x = strchr(x + 1, 'x'))
        if (x > word && g_ascii_isdigit(x[-1]) && g_ascii_isdigit(x[1]))
            return true;
    return false;
}

/* Besides the leading words, a GEMM is known by its first tile, and Triton's kernels by the number
 * at their end. */
void ck_name_family_write_words(const CkNameNode *tree, GString *out)
{
    g_string_append(out, tree->head);
    size_t length = tree->length;
    bool in_gap = false;
    bool has_tile = false;
    for (const CkNameNode *word = tree->arguments; word; word = word->next) {
        const bool is_first_tile = !has_tile && is_tile(word->head);
        const bool is_number = !word->next && g_str_equal(tree->head, "triton");
        has_tile |= is_first_tile;
        length += word->length + 1;
        const bool leads = length <= LEADING_WORDS_LENGTH || word == tree->arguments;
        const bool shown = word->marked || leads || is_first_tile || is_number;
        if (shown || !in_gap)
            g_string_append(g_string_append_c(out, '_'), shown ? word->head : "…");
        in_gap = !shown;
    }
}
