#include "compile_time/events.h"

#include "format/input.h"
#include "format/json_stream.h"

/* {"traceEvents": [{"name": ..., "args": {"detail": ...}}]} */
enum {
    DEPTH_DOCUMENT,
    DEPTH_LIST,
    DEPTH_EVENT,
    DEPTH_FIELD,
    DEPTH_ARGUMENT,
};

typedef struct {
    const char *path;
    CkJsonStream *stream;
    CkTimeTraceEventFunc on_event;
    void *data;
    bool is_array; /* as compile_commands.json is; not worth reading on */
    bool skipped;
    size_t quiet_bytes; /* fed since the parser last had something to say */
    bool in_list;
    bool in_detail;
    GString *field; /* the event's latest key */
    CkTimeTraceEvent event;
} Parser;

static bool is(const CkJsonEvent *json, const char *text)
{
    return json->length == strlen(text) && memcmp(json->text, text, strlen(text)) == 0;
}

static int64_t read_number(const CkJsonEvent *json)
{
    g_autofree char *text = g_strndup(json->text, json->length);
    const double value = json->type == CK_JSON_NUMBER ? g_ascii_strtod(text, NULL) : -1;
    return value >= 0 && value < (double)CK_TIME_TRACE_TIME_LIMIT ? (int64_t)value : -1;
}

static void read_string(GString *string, const CkJsonEvent *json)
{
    if (json->type == CK_JSON_STRING || json->type == CK_JSON_KEY)
        memcpy(g_string_set_size(string, json->length)->str, json->text, json->length);
}

static void read_field(Parser *parser, const CkJsonEvent *json)
{
    CkTimeTraceEvent *event = &parser->event;
    if (json->type == CK_JSON_KEY)
        read_string(parser->field, json);
    else if (g_str_equal(parser->field->str, "ph") && json->length == 1)
        event->type = json->text[0];
    else if (g_str_equal(parser->field->str, "name"))
        read_string(event->name, json);
    else if (g_str_equal(parser->field->str, "ts"))
        event->start = read_number(json);
    else if (g_str_equal(parser->field->str, "dur"))
        event->duration = read_number(json);
    else if (g_str_equal(parser->field->str, "pid"))
        event->process = read_number(json);
    else if (g_str_equal(parser->field->str, "tid"))
        event->thread = read_number(json);
}

static void read_argument(Parser *parser, const CkJsonEvent *json)
{
    if (parser->in_detail)
        read_string(parser->event.detail, json);
    parser->in_detail =
        g_str_equal(parser->field->str, "args") && json->type == CK_JSON_KEY && is(json, "detail");
}

static void start_event(Parser *parser)
{
    GString *name = g_string_truncate(parser->event.name, 0);
    GString *detail = g_string_truncate(parser->event.detail, 0);
    parser->event = (CkTimeTraceEvent){'\0', name, detail, -1, -1, -1, -1};
    g_string_truncate(parser->field, 0);
    parser->in_detail = false;
}

static bool on_json(const CkJsonEvent *json, void *data, GError **error)
{
    Parser *parser = data;
    parser->quiet_bytes = 0;
    if (json->depth == DEPTH_DOCUMENT && json->type == CK_JSON_ARRAY)
        parser->is_array = true;
    else if (json->depth == DEPTH_LIST && json->type == CK_JSON_KEY)
        parser->in_list = is(json, "traceEvents");
    else if (!parser->in_list)
        return true;
    else if (json->depth == DEPTH_FIELD)
        read_field(parser, json);
    else if (json->depth == DEPTH_ARGUMENT)
        read_argument(parser, json);
    else if (json->depth == DEPTH_EVENT && json->type == CK_JSON_END)
        return parser->on_event(&parser->event, parser->data, error);
    else if (json->depth == DEPTH_EVENT)
        start_event(parser);
    return true;
}

static bool on_chunk(const char *bytes, size_t length, void *data, GError **error)
{
    Parser *parser = data;
    parser->quiet_bytes += length;
    if (!ck_json_stream_feed(parser->stream, bytes, length, error))
        return false;
    if (parser->quiet_bytes > CK_TIME_TRACE_MAX_VALUE_BYTES)
        return ck_fail(error, CK_ERROR_LIMIT, "%s holds a value longer than the limit of %zu MiB",
                       parser->path, CK_TIME_TRACE_MAX_VALUE_BYTES / CK_MIB);
    parser->skipped = parser->is_array;
    return !parser->skipped;
}

bool ck_time_trace_each_event(const char *path, CkTimeTraceEventFunc on_event, void *data,
                              GError **error)
{
    g_autoptr(GString) field = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) detail = g_string_new(NULL);
    Parser parser = {path, .on_event = on_event, .data = data, .field = field,
                     .event = {.name = name, .detail = detail}};
    g_autoptr(CkJsonStream) stream = parser.stream = ck_json_stream_new(path, on_json, &parser);
    if (!ck_input_each_chunk(path, on_chunk, &parser, error))
        return parser.skipped;
    return ck_json_stream_finish(stream, error);
}
