#include "names/pytorch.h"

enum {
    LONGEST_WHOLE_NAME = 110,
};

static const char *const plumbing[] = {
    "array",        "Array",           "OffsetCalculator", "TrivialOffsetCalculator",
    "LoadWithCast", "LoadWithoutCast", "StoreWithCast",    "StoreWithoutCast",
    NULL,
};

/* Each stands for its last argument. */
static const char *const wrappers[] = {"gpu_kernel_impl_nocast", "func_wrapper_t", NULL};

/* Their types mostly repeat. */
static const char *const functors[] = {"AUnaryFunctor", "BUnaryFunctor", "BinaryFunctor", NULL};

/* "copy::{lambda#3}::{lambda#7}::{lambda#1}" becomes "copy#3.7.1". The numbers stand for types. */
static const char *join_lambdas(CkNameForest *forest, const char *text)
{
    static const char start[] = "::{lambda#";
    const char *first = strstr(text, start);
    if (!first)
        return text;
    g_autoptr(GString) joined = g_string_new(text);
    g_string_replace(joined, "}::{lambda#", ".", 0);
    g_string_replace(joined, start, "#", 0);
    g_string_replace(joined, "}", "", 0);
    return ck_name_forest_leaf(forest, joined->str)->head;
}

static CkNameNode *unwrap(CkNameNode *node)
{
    while (node->arguments && g_strv_contains(wrappers, node->head)) {
        CkNameNode *inner = node->arguments;
        while (inner->next)
            inner = inner->next;
        inner->next = node->next;
        node = inner;
    }
    return node;
}

static bool is_needless(const CkNameNode *parent, const CkNameNode *before, const CkNameNode *node)
{
    if (!before)
        return false;
    if (g_strv_contains(plumbing, node->head))
        return true;
    return g_strv_contains(functors, parent->head) && !node->arguments &&
           g_str_equal(node->head, before->head);
}

static void simplify(CkNameForest *forest, CkNameNode *node)
{
    node->head = join_lambdas(forest, node->head);
    node->tail = join_lambdas(forest, node->tail);
    node->length = (unsigned)(strlen(node->head) + strlen(node->tail));
    const CkNameNode *before = NULL;
    for (CkNameNode **link = &node->arguments; *link;) {
        CkNameNode *argument = *link = unwrap(*link);
        if (is_needless(node, before, argument)) {
            *link = argument->next;
            continue;
        }
        simplify(forest, argument);
        node->length += argument->length + (unsigned)strlen(", ");
        before = argument;
        link = &argument->next;
    }
}

bool ck_name_simplify_pytorch(CkNameForest *forest, CkNameNode *tree, const char *qualified)
{
    /* ncu leaves out some namespaces. */
    if (!g_str_has_prefix(qualified, "at::") && !g_str_has_prefix(qualified, "native::"))
        return false;
    simplify(forest, tree);
    return tree->arguments && tree->length <= LONGEST_WHOLE_NAME;
}
