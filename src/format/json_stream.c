#include "format/json_stream.h"

#include <yajl/yajl_parse.h>

struct CkJsonStream {
    yajl_handle parser;
    char *name;
    CkJsonEventFunc on_event;
    void *data;
    GError *failure;
    unsigned depth;
    size_t offset; /* bytes fed before the current piece */
};

static int emit(CkJsonStream *stream, CkJsonType type, const char *text, size_t length)
{
    const CkJsonEvent event = {type, stream->depth, text, length};
    return stream->on_event(&event, stream->data, &stream->failure);
}

static int begin(CkJsonStream *stream, CkJsonType type)
{
    if (stream->depth == CK_JSON_MAX_DEPTH)
        return ck_fail(&stream->failure, CK_ERROR_LIMIT, "%s is nested more than %d levels deep",
                       stream->name, CK_JSON_MAX_DEPTH);
    const int accepted = emit(stream, type, "", 0);
    stream->depth++;
    return accepted;
}

static int on_null(void *stream)
{
    return emit(stream, CK_JSON_NULL, "", 0);
}

static int on_bool(void *stream, int value)
{
    return emit(stream, CK_JSON_BOOL, value ? "true" : "false", value ? 4 : 5);
}

static int on_number(void *stream, const char *text, size_t length)
{
    return emit(stream, CK_JSON_NUMBER, text, length);
}

static int on_string(void *stream, const unsigned char *text, size_t length)
{
    return emit(stream, CK_JSON_STRING, (const char *)text, length);
}

static int on_key(void *stream, const unsigned char *text, size_t length)
{
    return emit(stream, CK_JSON_KEY, (const char *)text, length);
}

static int on_object(void *stream)
{
    return begin(stream, CK_JSON_OBJECT);
}

static int on_array(void *stream)
{
    return begin(stream, CK_JSON_ARRAY);
}

static int on_end(void *context)
{
    CkJsonStream *stream = context;
    stream->depth--;
    return emit(stream, CK_JSON_END, "", 0);
}

CkJsonStream *ck_json_stream_new(const char *name, CkJsonEventFunc on_event, void *data)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_bool,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };
    CkJsonStream *stream = g_new(CkJsonStream, 1);
    *stream = (CkJsonStream){.name = g_strdup(name), .on_event = on_event, .data = data};
    stream->parser = yajl_alloc(&callbacks, NULL, stream);
    yajl_config(stream->parser, yajl_allow_comments, 1);
    /* Paths and symbols need not be UTF-8; they are made valid where they are shown. */
    yajl_config(stream->parser, yajl_dont_validate_strings, 1);
    return stream;
}

static bool check(CkJsonStream *stream, yajl_status status, size_t offset, GError **error)
{
    if (status == yajl_status_ok)
        return true;
    if (stream->failure) {
        g_propagate_error(error, g_steal_pointer(&stream->failure));
        return false;
    }
    unsigned char *reason = yajl_get_error(stream->parser, 0, NULL, 0);
    ck_error_set(error, CK_ERROR_FORMAT, "%s is not valid JSON at byte %zu: %s", stream->name,
                 offset, g_strchomp((char *)reason));
    yajl_free_error(stream->parser, reason);
    return false;
}

bool ck_json_stream_feed(CkJsonStream *stream, const char *bytes, size_t length, GError **error)
{
    const size_t mark = !stream->offset && length >= 3 && !memcmp(bytes, "\xEF\xBB\xBF", 3) ? 3 : 0;
    const size_t start = stream->offset + mark;
    stream->offset += length;
    const yajl_status status =
        yajl_parse(stream->parser, (const unsigned char *)bytes + mark, length - mark);
    return check(stream, status, start + yajl_get_bytes_consumed(stream->parser), error);
}

bool ck_json_stream_finish(CkJsonStream *stream, GError **error)
{
    return check(stream, yajl_complete_parse(stream->parser), stream->offset, error);
}

void ck_json_stream_free(CkJsonStream *stream)
{
    yajl_free(stream->parser);
    g_free(stream->name);
    g_free(stream);
}
