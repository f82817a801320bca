/* Builds the tree of format/yaml.h from libyaml's events. */
#include "base/file.h"
#include "format/yaml.h"
#include "format/yaml_scalar.h"

#include <yaml.h>

enum {
    NODE_WEIGHT = 8,
    LAST_COLUMN = 0xFFFFFF,
};

typedef struct {
    const CkYaml *node;
    size_t weight;   /* as CK_YAML_MAX_ALIAS_BYTES counts it */
    unsigned height; /* levels of collections in it */
} Anchor;

typedef struct {
    const char *text;
    yaml_parser_t parser;
    CkYamlDoc *doc;
    GHashTable *anchors; /* name to Anchor */
    size_t nodes;
    size_t weight; /* of all that was read */
    size_t alias_weight;
    unsigned depth;
    unsigned deepest; /* within the node being read */
    GError **error;
} Reader;

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

static const CkYaml *read_node(Reader *reader, const yaml_event_t *event);

G_GNUC_PRINTF(4, 5)
static const CkYaml *refuse(const Reader *reader, CkErrorCode code, yaml_mark_t mark,
                            const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ck_error_set(reader->error, code, "%s:%zu:%zu: %s", reader->doc->name, mark.line + 1,
                 mark.column + 1, problem);
    return NULL;
}

/* libyaml locates bad bytes by offset only. */
static yaml_mark_t mark_at_offset(const char *text, size_t offset)
{
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < offset; i++) {
        mark.line += text[i] == '\n';
        mark.column = text[i] == '\n' ? 0 : mark.column + ((text[i] & 0xC0) != 0x80);
    }
    return mark;
}

static bool next_event(Reader *reader, yaml_event_t *event)
{
    yaml_parser_t *parser = &reader->parser;
    if (yaml_parser_parse(parser, event))
        return true;
    const bool bad_bytes = parser->error == YAML_READER_ERROR;
    refuse(reader, CK_ERROR_FORMAT,
           bad_bytes ? mark_at_offset(reader->text, parser->problem_offset) : parser->problem_mark,
           "invalid YAML: %s", parser->problem ? parser->problem : "out of memory");
    if (bad_bytes)
        ck_error_hint(reader->error, "Save the file as UTF-8 text.");
    else if (*parser->buffer.pointer == '\t')
        ck_error_hint(reader->error, "That is a tab; YAML is indented with spaces.");
    else if (parser->context)
        ck_error_hint(reader->error, "Found %s at line %zu, column %zu.", parser->context,
                      parser->context_mark.line + 1, parser->context_mark.column + 1);
    return false;
}

static bool skip_event(Reader *reader)
{
    g_auto(yaml_event_t) event = {0};
    return next_event(reader, &event);
}

static const CkYaml *place(CkYaml *node, CkYamlStyle style, yaml_mark_t mark)
{
    node->style = style & 0xF;
    node->line = (uint32_t)mark.line + 1;
    node->column = MIN(mark.column + 1, LAST_COLUMN) & LAST_COLUMN;
    return node;
}

static bool tag_fits(const char *tag, CkYamlType type)
{
    return !tag || g_str_equal(tag, "!") || g_str_equal(tag, ck_yaml_tag(type));
}

static const CkYaml *refuse_tag(const Reader *reader, const yaml_event_t *event, const char *tag)
{
    return refuse(reader, CK_ERROR_FORMAT, event->start_mark,
                  "the tag '%s' is not supported on this value", tag);
}

static const CkYaml *read_scalar(Reader *reader, const yaml_event_t *event)
{
    const char *text = (const char *)event->data.scalar.value;
    const size_t length = event->data.scalar.length;
    const char *tag = (const char *)event->data.scalar.tag;
    const bool quoted =
        !event->data.scalar.plain_implicit && (!tag || g_str_equal(tag, YAML_STR_TAG));
    CkYamlType type = quoted || strlen(text) != length ? CK_YAML_STRING : ck_yaml_resolve(text);
    if (type == CK_YAML_INT && g_strcmp0(tag, YAML_FLOAT_TAG) == 0)
        type = CK_YAML_FLOAT;
    if (!tag_fits(tag, type))
        return refuse_tag(reader, event, tag);
    reader->weight += length;
    return place(ck_yaml_new_scalar(reader->doc, type, text, length),
                 quoted ? CK_YAML_QUOTED : CK_YAML_PLAIN, event->start_mark);
}

static bool is_merge_key(const CkYaml *key)
{
    return key->style == CK_YAML_PLAIN && g_str_equal(key->text, "<<");
}

static void set_pair(GPtrArray *pairs, GHashTable *places, const CkYaml *const *pair)
{
    const size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, pair[0]));
    if (place) {
        pairs->pdata[place] = (gpointer)pair[1];
        return;
    }
    g_ptr_array_add(pairs, (gpointer)pair[0]);
    g_hash_table_insert(places, (gpointer)pair[0], GSIZE_TO_POINTER(pairs->len));
    g_ptr_array_add(pairs, (gpointer)pair[1]);
}

/* Of a list of mappings the earlier ones win, so they are applied last. */
static bool apply_merge(const CkYaml *source, bool outermost, GPtrArray *pairs, GHashTable *places)
{
    if (outermost && source->type == CK_YAML_LIST) {
        for (size_t i = source->length; i-- > 0;)
            if (!apply_merge(source->items[i], false, pairs, places))
                return false;
        return true;
    }
    for (size_t i = 0; source->type == CK_YAML_MAP && i < source->length; i++)
        set_pair(pairs, places, source->items + 2 * i);
    return source->type == CK_YAML_MAP;
}

/* As PyYAML writes them. None can then be repeated. */
static bool has_sorted_keys(const CkYaml *const *items, size_t count)
{
    for (size_t i = 0; i < count; i += 2) {
        if (items[i]->type != CK_YAML_STRING || is_merge_key(items[i]))
            return false;
        if (i > 0 && strcmp(items[i - 2]->text, items[i]->text) >= 0)
            return false;
    }
    return true;
}

static CkYaml *make_map(const Reader *reader, const CkYaml *const *items, size_t count)
{
    if (has_sorted_keys(items, count))
        return ck_yaml_new_collection(reader->doc, CK_YAML_MAP, items, count / 2);
    g_autoptr(GPtrArray) pairs = g_ptr_array_sized_new((guint)count);
    g_autoptr(GHashTable) places = ck_yaml_table_new();
    for (size_t i = 0; i < count; i += 2) {
        const char *problem = NULL;
        if (!ck_yaml_is_scalar(items[i]))
            problem = "a key cannot be a list or a mapping";
        else if (is_merge_key(items[i]) && !apply_merge(items[i + 1], true, pairs, places))
            problem = "'<<' takes a mapping or a list of mappings";
        if (problem) {
            ck_yaml_error(reader->error, reader->doc, items[i], "%s", problem);
            return NULL;
        }
    }
    for (size_t i = 0; i < count; i += 2)
        if (!is_merge_key(items[i]))
            set_pair(pairs, places, items + i);
    return ck_yaml_new_collection(reader->doc, CK_YAML_MAP, (const CkYaml *const *)pairs->pdata,
                                  pairs->len / 2);
}

static bool descend(Reader *reader, unsigned levels, yaml_mark_t mark)
{
    reader->deepest = MAX(reader->deepest, reader->depth + levels);
    return reader->deepest <= CK_YAML_MAX_DEPTH ||
           refuse(reader, CK_ERROR_LIMIT, mark, "nested deeper than the limit of %d levels",
                  CK_YAML_MAX_DEPTH);
}

static bool read_items(Reader *reader, GPtrArray *items)
{
    for (;;) {
        g_auto(yaml_event_t) event = {0};
        if (!next_event(reader, &event))
            return false;
        if (event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT)
            return true;
        const CkYaml *item = read_node(reader, &event);
        if (!item)
            return false;
        g_ptr_array_add(items, (gpointer)item);
    }
}

static const CkYaml *read_collection(Reader *reader, const yaml_event_t *event)
{
    const bool is_map = event->type == YAML_MAPPING_START_EVENT;
    const char *tag =
        (const char *)(is_map ? event->data.mapping_start.tag : event->data.sequence_start.tag);
    const bool flow = is_map ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                             : event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    if (!tag_fits(tag, is_map ? CK_YAML_MAP : CK_YAML_LIST))
        return refuse_tag(reader, event, tag);
    if (!descend(reader, 1, event->start_mark))
        return NULL;
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    reader->depth++;
    if (!read_items(reader, found))
        return NULL;
    reader->depth--;
    const CkYaml *const *items = (const CkYaml *const *)found->pdata;
    CkYaml *node = is_map ? make_map(reader, items, found->len)
                          : ck_yaml_new_collection(reader->doc, CK_YAML_LIST, items, found->len);
    return node ? place(node, flow ? CK_YAML_FLOW : CK_YAML_BLOCK, event->start_mark) : NULL;
}

static const CkYaml *read_alias(Reader *reader, const yaml_event_t *event)
{
    const char *name = (const char *)event->data.alias.anchor;
    const Anchor *anchor = g_hash_table_lookup(reader->anchors, name);
    if (!anchor)
        return refuse(reader, CK_ERROR_FORMAT, event->start_mark,
                      "invalid YAML: no complete value before *%s has the anchor &%s", name, name);
    reader->weight += anchor->weight;
    reader->alias_weight += anchor->weight;
    if (reader->alias_weight > CK_YAML_MAX_ALIAS_BYTES)
        return refuse(reader, CK_ERROR_LIMIT, event->start_mark,
                      "aliases expand beyond the limit of %zu MiB",
                      CK_YAML_MAX_ALIAS_BYTES / CK_MIB);
    return descend(reader, anchor->height, event->start_mark) ? anchor->node : NULL;
}

static const yaml_char_t *anchor_name(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return event->data.scalar.anchor;
    return event->type == YAML_MAPPING_START_EVENT ? event->data.mapping_start.anchor
                                                   : event->data.sequence_start.anchor;
}

static const CkYaml *read_node(Reader *reader, const yaml_event_t *event)
{
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, event);
    if (++reader->nodes > CK_YAML_MAX_NODES)
        return refuse(reader, CK_ERROR_LIMIT, event->start_mark,
                      "more values than the limit of %zu", CK_YAML_MAX_NODES);
    const size_t weight_before = reader->weight;
    const unsigned deepest_before = reader->deepest;
    reader->weight += NODE_WEIGHT;
    reader->deepest = reader->depth;
    const CkYaml *node = event->type == YAML_SCALAR_EVENT ? read_scalar(reader, event)
                                                          : read_collection(reader, event);
    if (node && anchor_name(event)) {
        const Anchor anchor = {node, reader->weight - weight_before,
                               reader->deepest - reader->depth};
        g_hash_table_insert(reader->anchors, g_strdup((const char *)anchor_name(event)),
                            g_memdup2(&anchor, sizeof anchor));
    }
    reader->deepest = MAX(reader->deepest, deepest_before);
    return node;
}

static const CkYaml *read_only_document(Reader *reader)
{
    g_auto(yaml_event_t) start = {0};
    g_auto(yaml_event_t) first = {0};
    g_auto(yaml_event_t) after = {0};
    if (!skip_event(reader) || !next_event(reader, &start))
        return NULL;
    if (start.type == YAML_STREAM_END_EVENT)
        return ck_yaml_new_scalar(reader->doc, CK_YAML_NULL, "", 0);
    const CkYaml *root = next_event(reader, &first) ? read_node(reader, &first) : NULL;
    if (!root || !skip_event(reader) || !next_event(reader, &after))
        return NULL;
    if (after.type != YAML_STREAM_END_EVENT)
        return refuse(reader, CK_ERROR_FORMAT, after.start_mark,
                      "a second YAML document starts here, but the file may hold only one");
    return root;
}

CkYamlDoc *ck_yaml_parse(const char *text, size_t length, const char *name, GError **error)
{
    g_autoptr(CkYamlDoc) doc = ck_yaml_doc_new(name);
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Reader reader = {.text = text, .doc = doc, .anchors = anchors, .error = error};
    if (!yaml_parser_initialize(&reader.parser))
        g_error("out of memory");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, length);
    doc->root = read_only_document(&reader);
    /* In UTF-16 a zero byte may follow the line break. */
    const size_t end = length - (length > 0 && text[length - 1] == '\0');
    doc->ends_mid_line = end > 0 && text[end - 1] != '\n' && text[end - 1] != '\r';
    yaml_parser_delete(&reader.parser);
    return doc->root ? g_steal_pointer(&doc) : NULL;
}

CkYamlDoc *ck_yaml_load(const char *path, GError **error)
{
    size_t length = 0;
    g_autofree char *text = ck_file_read(path, CK_YAML_MAX_FILE_BYTES, &length, error);
    return text ? ck_yaml_parse(text, length, path, error) : NULL;
}
