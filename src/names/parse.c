#include "names/parse.h"

#define NODES_PER_BLOCK 1024

struct CkNameForest {
    GStringChunk *texts;
    GPtrArray *blocks; /* of CkNameNode[NODES_PER_BLOCK] */
    size_t node_count;
    GString *scratch;
};

CkNameForest *ck_name_forest_new(void)
{
    CkNameForest *forest = g_new0(CkNameForest, 1);
    forest->texts = g_string_chunk_new(32768);
    forest->blocks = g_ptr_array_new_with_free_func(g_free);
    forest->scratch = g_string_new(NULL);

    return forest;
}

void ck_name_forest_free(CkNameForest *forest)
{
    g_string_chunk_free(forest->texts);
    g_ptr_array_unref(forest->blocks);
    g_string_free(forest->scratch, true);
    g_free(forest);
}

static CkNameNode *new_node(CkNameForest *forest, const char *head, size_t length)
{
    const size_t slot = forest->node_count++ % NODES_PER_BLOCK;
    if (slot == 0)
        g_ptr_array_add(forest->blocks, g_new(CkNameNode, NODES_PER_BLOCK));
    CkNameNode *block = forest->blocks->pdata[forest->blocks->len - 1];
    block[slot] =
        (CkNameNode){.head = g_string_chunk_insert_len(forest->texts, head, (gssize)length),
                     .tail = "",
                     .length = (unsigned)length};
    return &block[slot];
}

CkNameNode *ck_name_forest_leaf(CkNameForest *forest, const char *head)
{
    return new_node(forest, head, strlen(head));
}

static size_t trimmed_length(const GString *text)
{
    size_t length = text->len;
    while (length > 0 && text->str[length - 1] == ' ')
        length--;
    return length;
}

static bool is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* `at` points to `open`; returns what follows the matching `close`. */
static const char *skip_group(const char *at, char open, char close)
{
    size_t depth = 0;
    for (; *at; at++) {
        if (*at == open)
            depth++;
        else if (*at == close && --depth == 0)
            return at + 1;
    }
    return at;
}

static const char *read_word(const char *at, GString *text)
{
    const char *end = at;
    while (is_word_character(*end))
        end++;
    /* The function around a lambda is what identifies it; any other scope is dropped. */
    if (end[0] == ':' && end[1] == ':' && end[2] != '{')
        return end + 2;
    if (*end == '(' && strncmp(at, "_BitInt(", strlen("_BitInt(")) == 0)
        end = skip_group(end, '(', ')');
    const char *kept = end;
    while (g_ascii_isdigit(*at) && (kept[-1] == 'u' || kept[-1] == 'l'))
        kept--;
    g_string_append_len(text, at, kept - at);
    return end;
}

static const char *skip_noise(const char *at)
{
    static const char *const phrases[] = {"(anonymous namespace)::", "::operator()() const",
                                          "::operator()"};
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++)
        if (strncmp(at, phrases[i], strlen(phrases[i])) == 0)
            return at + strlen(phrases[i]);
    return *at == '(' ? skip_group(at, '(', ')') : at;
}

/* Appends the text up to the next '<', ',' or '>'. */
static const char *read_text(const char *at, GString *text)
{
    while (*at && *at != '<' && *at != ',' && *at != '>') {
        const char *past_noise = *at == '(' || *at == ':' ? skip_noise(at) : at;
        if (past_noise != at) {
            at = past_noise;
        } else if (is_word_character(*at)) {
            at = read_word(at, text);
        } else {
            if (*at != ')' && (*at != ' ' || text->len > 0))
                g_string_append_c(text, *at);
            /* The address of a function is "&(void f<int>())", and worth keeping. */
            at += at[0] == '&' && at[1] == '(' ? 2 : 1;
        }
    }
    return at;
}

static CkNameNode *parse_node(CkNameForest *forest, const char **at, unsigned depth);

static void parse_arguments(CkNameForest *forest, CkNameNode *node, const char **at, unsigned depth)
{
    CkNameNode **link = &node->arguments;
    do {
        ++*at;
        *link = parse_node(forest, at, depth + 1);
        node->length += (*link)->length + (unsigned)strlen(", ");
        link = &(*link)->next;
    } while (**at == ',');
    if (**at == '>')
        ++*at;
}

/* Most arguments of a kernel are bare numbers, which need no tidying. NULL for any other. */
static CkNameNode *parse_number(CkNameForest *forest, const char **at)
{
    const char *start = *at + (**at == ' ');
    const char *end = start;
    while (g_ascii_isdigit(*end))
        end++;
    if (*end != ',' && *end != '>')
        return NULL;
    *at = end;
    return new_node(forest, start, (size_t)(end - start));
}

static CkNameNode *parse_node(CkNameForest *forest, const char **at, unsigned depth)
{
    CkNameNode *number = parse_number(forest, at);
    if (number)
        return number;
    GString *text = forest->scratch;
    *at = read_text(*at, g_string_truncate(text, 0));
    CkNameNode *node = new_node(forest, text->str, trimmed_length(text));
    if (**at != '<')
        return node;
    if (depth < CK_NAME_TREE_MAX_DEPTH)
        parse_arguments(forest, node, at, depth);

    *at = read_text(*at, g_string_truncate(text, 0));
    while (**at == '<')
        *at = read_text(skip_group(*at, '<', '>'), g_string_append(text, "<…>"));
    const size_t tail_length = trimmed_length(text);
    if (tail_length > 0)
        node->tail = g_string_chunk_insert_len(forest->texts, text->str, (gssize)tail_length);
    node->length += (unsigned)tail_length;
    return node;
}

CkNameNode *ck_name_forest_parse(CkNameForest *forest, const char *name)
{
    return parse_node(forest, &name, 0);
}

unsigned ck_name_node_count_arguments(const CkNameNode *node)
{
    unsigned count = 0;
    for (const CkNameNode *argument = node->arguments; argument; argument = argument->next)
        count++;
    return count;
}

void ck_name_node_write(const CkNameNode *node, GString *out)
{
    g_string_append(out, node->head);
    for (const CkNameNode *argument = node->arguments; argument; argument = argument->next) {
        g_string_append(out, argument == node->arguments ? "<" : ", ");
        ck_name_node_write(argument, out);
    }
    if (node->arguments)
        g_string_append(g_string_append_c(out, '>'), node->tail);
}
