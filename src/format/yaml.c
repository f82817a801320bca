#include "format/yaml.h"

#include "format/yaml_scalar.h"

#include <inttypes.h>
#include <stdalign.h>

enum {
    BLOCK_BYTES = 32 * 1024
};

CkYamlDoc *ck_yaml_doc_new(const char *name)
{
    CkYamlDoc *doc = g_new0(CkYamlDoc, 1);
    doc->name = g_strdup(name);
    doc->blocks = g_ptr_array_new_with_free_func(g_free);
    return doc;
}

void ck_yaml_doc_free(CkYamlDoc *doc)
{
    g_ptr_array_unref(doc->blocks);
    g_free(doc->name);
    g_free(doc);
}

void ck_yaml_error(GError **error, const CkYamlDoc *doc, const CkYaml *node, const char *format,
                   ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (node && node->line)
        ck_error_set(error, CK_ERROR_FORMAT, "%s:%u:%u: %s", doc->name, node->line,
                     (unsigned)node->column, problem);
    else
        ck_error_set(error, CK_ERROR_FORMAT, "%s: %s", doc->name, problem);
}

/* A node's text or items lie right behind it. */
static CkYaml *new_node(CkYamlDoc *doc, size_t extra_bytes)
{
    const size_t bytes =
        (sizeof(CkYaml) + extra_bytes + alignof(CkYaml) - 1) & ~(alignof(CkYaml) - 1);
    if (bytes > doc->room_bytes) {
        doc->room_bytes = MAX(bytes, BLOCK_BYTES);
        doc->room = g_malloc(doc->room_bytes);
        g_ptr_array_add(doc->blocks, doc->room);
    }
    CkYaml *node = (CkYaml *)doc->room;
    doc->room += bytes;
    doc->room_bytes -= bytes;
    return node;
}

CkYaml *ck_yaml_new_scalar(CkYamlDoc *doc, CkYamlType type, const char *text, size_t length)
{
    CkYaml *node = new_node(doc, length + 1);
    char *copy = memcpy(node + 1, text, length);
    copy[length] = '\0';
    *node = (CkYaml){.text = copy, .length = (uint32_t)length, .type = type & 0xF};
    return node;
}

CkYaml *ck_yaml_new_int(CkYamlDoc *doc, int64_t value)
{
    char text[sizeof "-9223372036854775808"];
    return ck_yaml_new_scalar(doc, CK_YAML_INT, text,
                              g_snprintf(text, sizeof text, "%" PRId64, value));
}

static size_t count_items(CkYamlType type, size_t length)
{
    return type == CK_YAML_MAP ? 2 * length : length;
}

static const CkYaml **own_items(CkYaml *node)
{
    return (const CkYaml **)(node + 1);
}

static CkYaml *new_unfilled(CkYamlDoc *doc, CkYamlType type, size_t length)
{
    CkYaml *node = new_node(doc, count_items(type, length) * sizeof(CkYaml *));
    *node = (CkYaml){.items = own_items(node),
                     .length = (uint32_t)length,
                     .type = type & 0xF,
                     .style = CK_YAML_BLOCK};
    return node;
}

CkYaml *ck_yaml_new_collection(CkYamlDoc *doc, CkYamlType type, const CkYaml *const *items,
                               size_t length)
{
    CkYaml *node = new_unfilled(doc, type, length);
    if (length)
        memcpy(own_items(node), items, count_items(type, length) * sizeof(CkYaml *));
    return node;
}

static CkYaml *styled_as(CkYaml *node, const CkYaml *original)
{
    node->style = original->style;
    node->line = original->line;
    node->column = original->column;
    return node;
}

static size_t find_key(const CkYaml *map, const char *key)
{
    size_t index = 0;
    while (index < map->length && !g_str_equal(map->items[2 * index]->text, key))
        index++;
    return index;
}

CkYaml *ck_yaml_with(CkYamlDoc *doc, const CkYaml *map, const char *key, const CkYaml *value)
{
    const size_t place = find_key(map, key);
    const size_t after = place < map->length ? map->length - place - 1 : 0;
    CkYaml *copy = new_unfilled(doc, CK_YAML_MAP, place + (value != NULL) + after);
    const CkYaml **next = mempcpy(own_items(copy), map->items, 2 * place * sizeof *next);
    if (value) {
        *next++ = place < map->length ? map->items[2 * place]
                                      : ck_yaml_new_scalar(doc, CK_YAML_STRING, key, strlen(key));
        *next++ = value;
    }
    memcpy(next, map->items + 2 * (map->length - after), 2 * after * sizeof *next);
    return styled_as(copy, map);
}

CkYaml *ck_yaml_with_item(CkYamlDoc *doc, const CkYaml *list, size_t index, const CkYaml *item)
{
    CkYaml *copy = ck_yaml_new_collection(doc, CK_YAML_LIST, list->items, list->length);
    own_items(copy)[index] = item;
    return styled_as(copy, list);
}

CkYaml *ck_yaml_copy(CkYamlDoc *doc, const CkYaml *node)
{
    CkYaml *copy = ck_yaml_is_scalar(node)
                       ? ck_yaml_new_scalar(doc, node->type, node->text, node->length)
                       : new_unfilled(doc, node->type, node->length);
    for (size_t i = 0; i < count_items(node->type, ck_yaml_length(node)); i++)
        own_items(copy)[i] = ck_yaml_copy(doc, node->items[i]);
    copy->style = node->style;
    return copy;
}

const CkYaml *ck_yaml_at(const CkYaml *node, size_t index)
{
    if (index >= ck_yaml_length(node))
        return NULL;
    return node->items[node->type == CK_YAML_MAP ? 2 * index + 1 : index];
}

const char *ck_yaml_key_at(const CkYaml *map, size_t index)
{
    return ck_yaml_is(map, CK_YAML_MAP) && index < map->length ? map->items[2 * index]->text : NULL;
}

const CkYaml *ck_yaml_get(const CkYaml *map, const char *key)
{
    return ck_yaml_is(map, CK_YAML_MAP) ? ck_yaml_at(map, find_key(map, key)) : NULL;
}

static const CkYaml *member_or_self(const CkYaml *node, const char *key)
{
    return key ? ck_yaml_get(node, key) : node;
}

static bool is_numeric(const CkYaml *node)
{
    return node->type >= CK_YAML_BOOL && node->type <= CK_YAML_FLOAT;
}

static double number_of(const CkYaml *node)
{
    return ck_yaml_spelled_number(node->text, node->type);
}

const char *ck_yaml_text(const CkYaml *node, const char *key)
{
    const CkYaml *value = member_or_self(node, key);
    return ck_yaml_is_scalar(value) && value->type != CK_YAML_NULL ? value->text : NULL;
}

bool ck_yaml_truthy(const CkYaml *node, const char *key)
{
    const CkYaml *value = member_or_self(node, key);
    if (!value || value->type == CK_YAML_NULL)
        return false;
    return is_numeric(value) ? number_of(value) != 0 : value->length > 0;
}

int64_t ck_yaml_int(const CkYaml *node, const char *key, int64_t fallback)
{
    const CkYaml *value = member_or_self(node, key);
    int64_t number = 0;
    return ck_yaml_is(value, CK_YAML_INT) && ck_yaml_spelled_int(value->text, &number) ? number
                                                                                       : fallback;
}

double ck_yaml_double(const CkYaml *node, const char *key, double fallback)
{
    const CkYaml *value = member_or_self(node, key);
    return ck_yaml_is(value, CK_YAML_INT) || ck_yaml_is(value, CK_YAML_FLOAT) ? number_of(value)
                                                                              : fallback;
}

static bool scalars_equal(const CkYaml *a, const CkYaml *b)
{
    if (a->type == b->type && a->length == b->length && memcmp(a->text, b->text, a->length) == 0)
        return true;
    if (is_numeric(a) && is_numeric(b))
        /* Doubles alone would confuse integers beyond 53 bits. */
        return number_of(a) == number_of(b) &&
               (a->type != b->type || ck_yaml_int(a, NULL, 0) == ck_yaml_int(b, NULL, 0));
    return a->type == CK_YAML_NULL && b->type == CK_YAML_NULL;
}

static bool maps_equal(const CkYaml *a, const CkYaml *b)
{
    g_autoptr(GHashTable) values = ck_yaml_table_new();
    for (size_t i = 0; i < b->length; i++)
        g_hash_table_insert(values, (gpointer)b->items[2 * i], (gpointer)b->items[2 * i + 1]);
    for (size_t i = 0; i < a->length; i++)
        if (!ck_yaml_equal(a->items[2 * i + 1], g_hash_table_lookup(values, a->items[2 * i])))
            return false;
    return true;
}

bool ck_yaml_equal(const CkYaml *a, const CkYaml *b)
{
    if (a == b || !a || !b)
        return a == b;
    if (ck_yaml_is_scalar(a) && ck_yaml_is_scalar(b))
        return scalars_equal(a, b);
    if (a->type != b->type || a->length != b->length)
        return false;
    if (a->type == CK_YAML_MAP)
        return maps_equal(a, b);
    for (size_t i = 0; i < a->length; i++)
        if (!ck_yaml_equal(a->items[i], b->items[i]))
            return false;
    return true;
}

/* Sizes are mostly multiples of powers of two, which a weaker mix would pile up. */
static guint mix(uint64_t high, uint64_t low)
{
    const uint64_t golden = 0x9E3779B97F4A7C15U;
    const uint64_t spread = (high << 32 ^ low) * golden;
    return (guint)((spread ^ spread >> 32) * golden >> 32);
}

guint ck_yaml_hash(const CkYaml *node)
{
    if (node->type == CK_YAML_STRING)
        return g_str_hash(node->text);
    if (is_numeric(node)) {
        const union {
            double number;
            uint64_t bits;
        } value = {.number = number_of(node) + 0.0}; /* the sum turns -0 into 0 */
        return mix(0, value.bits);
    }
    guint hash = node->type;
    for (size_t i = 0; i < ck_yaml_length(node); i++) {
        const guint item = ck_yaml_hash(ck_yaml_at(node, i));
        hash = node->type == CK_YAML_LIST ? mix(hash, item)
                                          : hash + mix(ck_yaml_hash(node->items[2 * i]), item);
    }
    return hash;
}

static guint hash_key(gconstpointer node)
{
    return ck_yaml_hash(node);
}

static gboolean keys_equal(gconstpointer a, gconstpointer b)
{
    return ck_yaml_equal(a, b);
}

GHashTable *ck_yaml_table_new(void)
{
    return g_hash_table_new(hash_key, keys_equal);
}
