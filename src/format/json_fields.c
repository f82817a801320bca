#include "format/json_fields.h"

#include "format/input.h"

#include <math.h>

#define TOO_LARGE (INT64_C(1) << 62)

enum {
    UNKNOWN = -1,
};

/* The table as a tree, so that a key is compared only with its siblings. 0 ends a list. */
typedef struct {
    int first_member, next_member;
    int item;
    size_t key_length;
} Links;

typedef struct {
    const CkJsonFormat *format;
    void *data;
    Links *links;
    int open[CK_JSON_MAX_DEPTH + 1]; /* the field of the container at each depth */
    int keyed;                       /* the field that the last key names */
    bool after_key;
} Reader;

static int find_member(const Reader *reader, int parent, const CkJsonEvent *key)
{
    for (int i = reader->links[parent].first_member; i; i = reader->links[i].next_member)
        if (reader->links[i].key_length == key->length &&
            memcmp(reader->format->fields[i].key, key->text, key->length) == 0)
            return i;
    return UNKNOWN;
}

static int field_of_value(const Reader *reader, int parent, const CkJsonEvent *event)
{
    if (event->depth == 0)
        return event->type == CK_JSON_ARRAY ? reader->format->bare_array : 0;
    if (reader->after_key)
        return reader->keyed;
    return parent != UNKNOWN && reader->links[parent].item ? reader->links[parent].item : UNKNOWN;
}

static bool take_event(const CkJsonEvent *event, void *data, GError **error)
{
    Reader *reader = data;
    const int parent = event->depth ? reader->open[event->depth - 1] : UNKNOWN;
    if (event->type == CK_JSON_KEY) {
        reader->keyed = parent == UNKNOWN ? UNKNOWN : find_member(reader, parent, event);
        reader->after_key = true;
        return true;
    }
    if (event->type != CK_JSON_END)
        reader->open[event->depth] = field_of_value(reader, parent, event);
    reader->after_key = false;
    const int field = reader->open[event->depth];
    return field == UNKNOWN || reader->format->on_field(field, event, reader->data, error);
}

static Links *link_fields(const CkJsonFormat *format)
{
    Links *links = g_new0(Links, format->count);
    for (int i = 1; i < format->count; i++) {
        Links *parent = &links[format->fields[i].parent];
        if (!format->fields[i].key) {
            parent->item = i;
            continue;
        }
        links[i].key_length = strlen(format->fields[i].key);
        links[i].next_member = parent->first_member;
        parent->first_member = i;
    }
    for (int i = 1; i < format->count; i++)
        if (format->fields[i].same_as)
            links[i].first_member = links[format->fields[i].same_as].first_member;
    return links;
}

static bool feed(const char *bytes, size_t length, void *stream, GError **error)
{
    return ck_json_stream_feed(stream, bytes, length, error);
}

bool ck_json_fields_read(const char *path, const CkJsonFormat *format, void *data, GError **error)
{
    g_autofree Links *links = link_fields(format);
    Reader reader = {format, data, .links = links};
    g_autoptr(CkJsonStream) stream = ck_json_stream_new(path, take_event, &reader);
    if (!ck_input_each_chunk(path, feed, stream, error))
        return false;
    if (ck_json_stream_finish(stream, error))
        return true;
    ck_error_hint(error, "The file is truncated.");
    return false;
}

static int64_t round_exponent_form(const CkJsonEvent *event, int decimals)
{
    g_autofree char *text = g_strndup(event->text, event->length);
    char *end = NULL;
    const double value = g_ascii_strtod(text, &end) * pow(10, decimals);
    return !*end && value < (double)TOO_LARGE ? llround(value) : -1;
}

static bool append_digit(int64_t *value, int digit)
{
    if (*value >= TOO_LARGE / 10)
        return false;
    *value = *value * 10 + digit;
    return true;
}

int64_t ck_json_event_fixed(const CkJsonEvent *event, int decimals)
{
    const bool may_be_number = event->type == CK_JSON_NUMBER || event->type == CK_JSON_STRING;
    if (!may_be_number || event->length == 0 || !g_ascii_isdigit(*event->text))
        return -1;
    int64_t value = 0;
    int missing = decimals;
    bool in_fraction = false;
    bool rounds_up = false;
    for (size_t i = 0; i < event->length; i++) {
        const char c = event->text[i];
        if (c == 'e' || c == 'E')
            return round_exponent_form(event, decimals);
        if (!g_ascii_isdigit(c) && (c != '.' || in_fraction))
            return -1;
        if (c == '.')
            in_fraction = true;
        else if (in_fraction && missing-- <= 0)
            rounds_up |= missing == -1 && c >= '5';
        else if (!append_digit(&value, c - '0'))
            return -1;
    }
    for (; missing > 0; missing--)
        if (!append_digit(&value, 0))
            return -1;
    return value + rounds_up;
}

void ck_json_event_copy(const CkJsonEvent *event, GString *text)
{
    g_string_append_len(g_string_truncate(text, 0), event->text, (gssize)event->length);
}
