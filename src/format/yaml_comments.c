#include "format/yaml_comments.h"

#include "format/yaml_write.h"

#include <yaml.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct {
    const char *text; /* with the blanks before it */
    size_t length;
    size_t line; /* from 1: in the original, and once placed in the new text */
    bool has_own_line;
} Comment;

/* A place in UTF-8 text, counted as libyaml counts. */
typedef struct {
    const char *at;
    const char *end;
    size_t line;
    size_t column;
} Cursor;

static bool is_at_break(const Cursor *cursor)
{
    const gunichar c = g_utf8_get_char(cursor->at);
    return c == '\n' || c == '\r' || c == 0x85 || c == 0x2028 || c == 0x2029;
}

static bool is_before(const Cursor *cursor, yaml_mark_t mark)
{
    return cursor->at < cursor->end &&
           (cursor->line == mark.line ? cursor->column < mark.column : cursor->line < mark.line);
}

static void step(Cursor *cursor)
{
    const bool breaks = is_at_break(cursor);
    const bool is_crlf = cursor->end - cursor->at > 1 && memcmp(cursor->at, "\r\n", 2) == 0;
    cursor->at = is_crlf ? cursor->at + 2 : g_utf8_next_char(cursor->at);
    cursor->line += breaks;
    cursor->column = breaks ? 0 : cursor->column + 1;
}

/* Between tokens, every # starts a comment. */
static void read_gap(Cursor *cursor, yaml_mark_t end, GArray *comments)
{
    while (is_before(cursor, end)) {
        if (*cursor->at != '#') {
            step(cursor);
            continue;
        }
        Comment comment = {.text = cursor->at, .line = cursor->line + 1};
        size_t column = cursor->column;
        for (; column > 0 && g_ascii_isspace(comment.text[-1]); column--)
            comment.text--;
        comment.has_own_line = column == 0;
        while (cursor->at < cursor->end && !is_at_break(cursor))
            step(cursor);
        comment.length = (size_t)(cursor->at - comment.text);
        g_array_append_val(comments, comment);
    }
}

static bool is_block_scalar(const yaml_token_t *token)
{
    return token->type == YAML_SCALAR_TOKEN &&
           (token->data.scalar.style == YAML_LITERAL_SCALAR_STYLE ||
            token->data.scalar.style == YAML_FOLDED_SCALAR_STYLE);
}

/* Those from line `first` on, counted from 0. */
static GArray *find_comments(const char *text, size_t length, size_t first)
{
    GArray *comments = g_array_new(FALSE, FALSE, sizeof(Comment));
    Cursor cursor = {.at = text, .end = text + length};
    while (is_before(&cursor, (yaml_mark_t){.line = first}))
        step(&cursor);
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        g_error("out of memory");
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, length);
    for (yaml_token_t token; yaml_parser_scan(&parser, &token) && token.type != YAML_NO_TOKEN;) {
        const yaml_mark_t next_line = {.line = token.start_mark.line + 1};
        read_gap(&cursor, is_block_scalar(&token) ? next_line : token.start_mark, comments);
        while (is_before(&cursor, token.end_mark))
            step(&cursor);
        yaml_token_delete(&token);
    }
    yaml_parser_delete(&parser);
    return comments;
}

/* Fills `moved`: for each line of the original, the first line that one of its values went to. */
static void follow_lines(const CkYaml *node, const CkYaml *written, GArray *moved)
{
    if (!ck_yaml_is_scalar(node)) {
        for (size_t i = 0; i < (node->type == CK_YAML_MAP ? 2U : 1U) * (size_t)node->length; i++)
            follow_lines(node->items[i], written->items[i], moved);
        return;
    }
    g_array_set_size(moved, MAX(moved->len, node->line + 1));
    if (!g_array_index(moved, uint32_t, node->line))
        g_array_index(moved, uint32_t, node->line) = written->line;
}

static int by_place(gconstpointer first, gconstpointer second)
{
    const Comment *a = first;
    const Comment *b = second;
    return a->line == b->line ? b->has_own_line - a->has_own_line : a->line < b->line ? -1 : 1;
}

static void place_comments(GArray *comments, const GArray *moved)
{
    size_t next = 0;
    for (guint i = 0; i < comments->len; i++) {
        Comment *comment = &g_array_index(comments, Comment, i);
        next = MAX(next, comment->line);
        while (next < moved->len && !g_array_index(moved, uint32_t, next))
            next++;
        comment->has_own_line |= next != comment->line || next >= moved->len;
        comment->line = next < moved->len ? g_array_index(moved, uint32_t, next) : SIZE_MAX;
    }
    g_array_sort(comments, by_place);
}

static void append_with_comments(GString *text, const char *bare, const GArray *comments)
{
    size_t line = 1;
    for (guint i = 0; i < comments->len; i++) {
        const Comment *comment = &g_array_index(comments, Comment, i);
        const char *end = bare;
        for (; *end && line < comment->line; end++)
            line += *end == '\n';
        if (!comment->has_own_line)
            end = strchrnul(end, '\n');
        g_string_append_len(text, bare, end - bare);
        bare = end;
        if (!comment->has_own_line && *comment->text == '#')
            g_string_append_c(text, ' ');
        g_string_append_len(text, comment->text, (gssize)comment->length);
        if (comment->has_own_line)
            g_string_append_c(text, '\n');
    }
    g_string_append(text, bare);
}

/* False if a comment has landed inside a value of several lines. */
static bool append_commented(GString *text, const CkYaml *root, GArray *comments)
{
    g_autoptr(GString) bare = g_string_new(NULL);
    ck_yaml_append_unwrapped(bare, root);
    g_autoptr(CkYamlDoc) written = ck_yaml_parse(bare->str, bare->len, "", NULL);
    if (!written || !ck_yaml_equal(root, written->root))
        return false;
    g_autoptr(GArray) moved = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    follow_lines(root, written->root, moved);
    place_comments(comments, moved);
    append_with_comments(text, bare->str, comments);
    g_autoptr(CkYamlDoc) commented = ck_yaml_parse(text->str, text->len, "", NULL);
    return commented && ck_yaml_equal(root, commented->root);
}

/* The comments and blank lines at the top, often a licence and all that a file has. */
static Cursor skip_heading(const char *text, size_t length)
{
    Cursor heading = {.at = text, .end = text + length};
    for (Cursor next = heading; next.at < next.end && strchr("#\r\n", *heading.at);) {
        step(&next);
        if (next.column == 0)
            heading = next;
    }
    return heading;
}

GBytes *ck_yaml_rewrite(const CkYaml *root, GBytes *original, const char *name, GError **error)
{
    size_t length = 0;
    const char *old = g_bytes_get_data(original, &length);
    if (length >= strlen(BYTE_ORDER_MARK) &&
        !memcmp(old, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK))) {
        old += strlen(BYTE_ORDER_MARK);
        length -= strlen(BYTE_ORDER_MARK);
    }
    const Cursor heading = skip_heading(old, length);
    g_autoptr(GString) text = g_string_new_len(old, heading.at - old);
    if (!memchr(heading.at, '#', length - text->len)) {
        ck_yaml_append(text, root);
        return g_string_free_to_bytes(g_steal_pointer(&text));
    }
    if (!g_utf8_validate_len(old, length, NULL)) {
        ck_error_set(error, CK_ERROR_FORMAT,
                     "cannot keep the comments of %s, which is UTF-16\nSave it as UTF-8.", name);
        return NULL;
    }
    g_autoptr(GArray) comments = find_comments(old, length, heading.line);
    if (append_commented(text, root, comments))
        return g_string_free_to_bytes(g_steal_pointer(&text));
    ck_error_set(error, CK_ERROR_FORMAT,
                 "cannot keep the comments of %s: one is beside a value of several lines\n"
                 "Move it to a line of its own, above the value.",
                 name);
    return NULL;
}
