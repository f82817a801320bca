#include "names/difference.h"

#include "names/demangle.h"
#include "names/family.h"

CkNameNode *ck_name_forest_parse_symbol(CkNameForest *forest, const char *symbol)
{
    symbol = ck_name_without_module(symbol);
    g_autofree char *name = ck_name_demangle(symbol, CK_DEMANGLE_NAME);
    return ck_name_forest_parse(forest, name ? name : symbol);
}

static bool is_same_template(const CkNameNode *a, const CkNameNode *b)
{
    return g_str_equal(a->head, b->head) && g_str_equal(a->tail, b->tail) &&
           !a->arguments == !b->arguments;
}

static const CkNameNode *next_of(const CkNameNode *node)
{
    return node ? node->next : NULL;
}

unsigned ck_name_distance(const CkNameNode *before, const CkNameNode *after)
{
    if (!before || !after || !is_same_template(before, after))
        return 1;
    unsigned distance = 0;
    for (const CkNameNode *a = before->arguments, *b = after->arguments; a || b;
         a = next_of(a), b = next_of(b))
        distance += ck_name_distance(a, b);
    return distance;
}

static void write_argument(const CkNameNode *node, GString *out)
{
    if (node)
        ck_name_node_write(node, out);
    else
        g_string_append(out, "none");
}

static void write_difference(const CkNameNode *before, const CkNameNode *after, bool whole,
                             bool is_root, GString *out)
{
    if (!before || !after || !is_same_template(before, after)) {
        write_argument(before, out);
        write_argument(after, g_string_append(out, " → "));
        return;
    }
    ck_name_family_write_head(after, is_root || whole, out);
    whole |= after->length <= CK_NAME_SMALL_ARGUMENT_LENGTH;
    const bool is_wrapper = ck_name_node_count_arguments(after) <= CK_NAME_FEW_ARGUMENTS;
    const char *separator = "<";
    bool in_gap = false;
    for (const CkNameNode *a = before->arguments, *b = after->arguments; a || b;
         a = next_of(a), b = next_of(b)) {
        const bool shown =
            whole || ck_name_distance(a, b) > 0 || (is_wrapper && b && !b->arguments);
        if (shown)
            write_difference(a, b, whole, false, g_string_append(out, separator));
        else if (!in_gap)
            g_string_append(g_string_append(out, separator), "…");
        in_gap = !shown;
        separator = ", ";
    }
    if (after->arguments)
        g_string_append(g_string_append_c(out, '>'), after->tail);
}

char *ck_name_difference(const char *before, const char *after)
{
    if (g_str_equal(before, after))
        return NULL;
    g_autoptr(CkNameForest) forest = ck_name_forest_new();
    const CkNameNode *a = ck_name_forest_parse_symbol(forest, before);
    const CkNameNode *b = ck_name_forest_parse_symbol(forest, after);
    if (ck_name_distance(a, b) == 0)
        return NULL;
    GString *out = g_string_new(NULL);
    write_difference(a, b, b->length <= CK_NAME_COMFORTABLE_LENGTH, true, out);
    return g_string_free(out, false);
}
