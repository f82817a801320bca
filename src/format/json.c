#include "format/json.h"

#include "base/file.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <yajl/yajl_gen.h>

void ck_json_free(CkJson *json)
{
    if (json->items)
        g_ptr_array_unref(json->items);
    g_free(json->key);
    g_free(json->text);
    g_free(json);
}

/* Takes `text`. */
static CkJson *add(CkJson *parent, const char *key, CkJsonType type, char *text)
{
    CkJson *json = g_new0(CkJson, 1);
    json->type = type;
    json->key = g_strdup(key);
    json->text = text;
    if (type == CK_JSON_ARRAY || type == CK_JSON_OBJECT)
        json->items = g_ptr_array_new_with_free_func((GDestroyNotify)ck_json_free);
    if (parent)
        g_ptr_array_add(parent->items, json);
    return json;
}

typedef struct {
    CkJson *open[CK_JSON_MAX_DEPTH + 1]; /* the latest value at each depth */
    char *key;
    const char *name;
    size_t values;
} Builder;

static bool build(const CkJsonEvent *event, void *data, GError **error)
{
    Builder *builder = data;
    if (event->type == CK_JSON_KEY) {
        builder->key = g_strndup(event->text, event->length);
    } else if (event->type != CK_JSON_END) {
        if (++builder->values > CK_JSON_MAX_VALUES)
            return ck_fail(error, CK_ERROR_LIMIT, "%s holds more than the limit of %d values",
                           builder->name, CK_JSON_MAX_VALUES);
        CkJson *parent = event->depth ? builder->open[event->depth - 1] : NULL;
        CkJson *json = add(parent, NULL, event->type, g_strndup(event->text, event->length));
        json->key = g_steal_pointer(&builder->key);
        builder->open[event->depth] = json;
    }
    return true;
}

CkJson *ck_json_parse(const char *text, const char *name, GError **error)
{
    Builder builder = {.name = name};
    g_autoptr(CkJsonStream) stream = ck_json_stream_new(name, build, &builder);
    const bool parsed = ck_json_stream_feed(stream, text, strlen(text), error) &&
                        ck_json_stream_finish(stream, error);
    g_free(builder.key);
    g_autoptr(CkJson) root = builder.open[0];
    return parsed ? g_steal_pointer(&root) : NULL;
}

CkJson *ck_json_load(const char *path, GError **error)
{
    g_autofree char *text = ck_file_read_text(path, CK_JSON_MAX_FILE_BYTES, error);
    return text ? ck_json_parse(text, path, error) : NULL;
}

bool ck_json_is(const CkJson *json, CkJsonType type)
{
    return json && json->type == type;
}

size_t ck_json_length(const CkJson *container)
{
    return container && container->items ? container->items->len : 0;
}

const CkJson *ck_json_at(const CkJson *container, size_t index)
{
    return index < ck_json_length(container) ? container->items->pdata[index] : NULL;
}

const CkJson *ck_json_get(const CkJson *object, const char *key)
{
    for (size_t i = 0; i < ck_json_length(object); i++) {
        const CkJson *member = object->items->pdata[i];
        if (g_strcmp0(member->key, key) == 0)
            return member;
    }
    return NULL;
}

static const char *text_of(const CkJson *json, const char *key, CkJsonType type)
{
    const CkJson *value = key ? ck_json_get(json, key) : json;
    return ck_json_is(value, type) ? value->text : NULL;
}

const char *ck_json_string(const CkJson *json, const char *key)
{
    return text_of(json, key, CK_JSON_STRING);
}

bool ck_json_bool(const CkJson *json, const char *key)
{
    return g_strcmp0(text_of(json, key, CK_JSON_BOOL), "true") == 0;
}

int64_t ck_json_int(const CkJson *json, const char *key, int64_t fallback)
{
    const char *text = text_of(json, key, CK_JSON_NUMBER);
    return text ? g_ascii_strtoll(text, NULL, 10) : fallback;
}

double ck_json_double(const CkJson *json, const char *key, double fallback)
{
    const char *text = text_of(json, key, CK_JSON_NUMBER);
    return text ? g_ascii_strtod(text, NULL) : fallback;
}

GPtrArray *ck_json_strings(const CkJson *json, const char *key)
{
    const CkJson *array = key ? ck_json_get(json, key) : json;
    GPtrArray *strings = ck_strings_new();
    for (size_t i = 0; ck_json_is(array, CK_JSON_ARRAY) && i < ck_json_length(array); i++) {
        const char *text = ck_json_string(ck_json_at(array, i), NULL);
        if (text)
            g_ptr_array_add(strings, g_strdup(text));
    }
    return strings;
}

CkJson *ck_json_new_object(void)
{
    return add(NULL, NULL, CK_JSON_OBJECT, NULL);
}

CkJson *ck_json_add_object(CkJson *parent, const char *key)
{
    return add(parent, key, CK_JSON_OBJECT, NULL);
}

CkJson *ck_json_add_array(CkJson *parent, const char *key)
{
    return add(parent, key, CK_JSON_ARRAY, NULL);
}

void ck_json_add_string(CkJson *parent, const char *key, const char *value)
{
    add(parent, key, value ? CK_JSON_STRING : CK_JSON_NULL, g_strdup(value));
}

void ck_json_add_strings(CkJson *parent, const char *key, const GPtrArray *values)
{
    CkJson *array = ck_json_add_array(parent, key);
    for (guint i = 0; values && i < values->len; i++)
        ck_json_add_string(array, NULL, values->pdata[i]);
}

void ck_json_add_bool(CkJson *parent, const char *key, bool value)
{
    add(parent, key, CK_JSON_BOOL, g_strdup(value ? "true" : "false"));
}

void ck_json_add_int(CkJson *parent, const char *key, int64_t value)
{
    add(parent, key, CK_JSON_NUMBER, g_strdup_printf("%" PRId64, value));
}

void ck_json_add_double(CkJson *parent, const char *key, double value)
{
    if (!isfinite(value)) {
        add(parent, key, CK_JSON_NULL, NULL);
        return;
    }
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    add(parent, key, CK_JSON_NUMBER, g_strdup(ck_format_exact(digits, value)));
}

static void generate_string(yajl_gen generator, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    yajl_gen_string(generator, (const unsigned char *)valid, strlen(valid));
}

static void generate(yajl_gen generator, const CkJson *json)
{
    if (json->items) {
        const bool object = json->type == CK_JSON_OBJECT;
        /* yajl would spread an empty container over three lines. */
        if (json->items->len == 0) {
            yajl_gen_number(generator, object ? "{}" : "[]", 2);
            return;
        }
        (object ? yajl_gen_map_open : yajl_gen_array_open)(generator);
        for (guint i = 0; i < json->items->len; i++) {
            const CkJson *item = json->items->pdata[i];
            if (object)
                generate_string(generator, item->key);
            generate(generator, item);
        }
        (object ? yajl_gen_map_close : yajl_gen_array_close)(generator);
    } else if (json->type == CK_JSON_STRING) {
        generate_string(generator, json->text);
    } else if (json->type == CK_JSON_NULL) {
        yajl_gen_null(generator);
    } else {
        yajl_gen_number(generator, json->text, strlen(json->text));
    }
}

static void append_output(void *out, const char *text, size_t length)
{
    g_string_append_len(out, text, (gssize)length);
}

char *ck_json_to_text(const CkJson *json)
{
    GString *out = g_string_new(NULL);
    yajl_gen generator = yajl_gen_alloc(NULL);
    yajl_gen_config(generator, yajl_gen_beautify, 1);
    yajl_gen_config(generator, yajl_gen_indent_string, "  ");
    yajl_gen_config(generator, yajl_gen_print_callback, append_output, out);
    generate(generator, json);
    yajl_gen_free(generator);
    return g_string_free(out, FALSE);
}

void ck_json_print(const CkJson *json)
{
    g_autofree char *text = ck_json_to_text(json);
    fputs(text, stdout);
}

CkJson *ck_json_new_stored(int format)
{
    CkJson *json = ck_json_new_object();
    ck_json_add_int(json, "format", format);
    return json;
}

bool ck_json_save(const CkJson *json, const char *path, GError **error)
{
    g_autofree char *text = ck_json_to_text(json);
    return ck_file_write(path, text, -1, error);
}

bool ck_json_check_format(const CkJson *json, int newest_format, const char *name, GError **error)
{
    const int64_t format = ck_json_int(json, "format", 0);
    return format <= newest_format ||
           ck_fail(error, CK_ERROR_FORMAT,
                   "%s has format %" PRId64 ", and this ck reads up to %d\nUpgrade ck.", name,
                   format, newest_format);
}

CkJson *ck_json_load_stored(const char *path, int newest_format, GError **error)
{
    g_autoptr(CkJson) json = ck_json_load(path, error);
    if (!json || !ck_json_check_format(json, newest_format, path, error))
        return NULL;
    if (ck_json_int(json, "format", 0) >= 1)
        return g_steal_pointer(&json);
    ck_error_set(error, CK_ERROR_FORMAT, "%s has no format version: ck did not write it", path);
    return NULL;
}
