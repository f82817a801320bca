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

typedef enum {
    FIELD_OTHER,
    FIELD_TYPE,
    FIELD_NAME,
    FIELD_START,
    FIELD_DURATION,
    FIELD_THREAD,
    FIELD_ARGUMENTS,
} Field;

typedef struct {
    CkTimeTraceEventFunc on_event;
    void *data;
    bool is_array;      /* as compile_commands.json is; not worth reading on */
    size_t quiet_bytes; /* fed since the parser last had something to say */
    bool in_list;
    bool in_detail;
    Field field;
    CkTimeTraceEvent event;
} Parser;

static bool is(const CkJsonEvent *json, const char *text)
{
    return json->length == strlen(text) && memcmp(json->text, text, strlen(text)) == 0;
}

static Field field_named(const CkJsonEvent *key)
{
    return is(key, "ph")     ? FIELD_TYPE
           : is(key, "name") ? FIELD_NAME
           : is(key, "ts")   ? FIELD_START
           : is(key, "dur")  ? FIELD_DURATION
           : is(key, "tid")  ? FIELD_THREAD
           : is(key, "args") ? FIELD_ARGUMENTS
                             : FIELD_OTHER;
}

static int64_t read_fraction(const CkJsonEvent *json)
{
    g_autofree char *text = g_strndup(json->text, json->length);
    const double value = g_ascii_strtod(text, NULL);
    return value >= 0 && value < (double)CK_TIME_TRACE_TIME_LIMIT ? (int64_t)value : -1;
}

static int64_t read_number(const CkJsonEvent *json)
{
    if (json->type != CK_JSON_NUMBER)
        return -1;
    int64_t value = 0;
    for (size_t i = 0; i < json->length; i++) {
        value = value * 10 + (json->text[i] - '0');
        if (json->text[i] < '0' || json->text[i] > '9' || value >= CK_TIME_TRACE_TIME_LIMIT)
            return read_fraction(json);
    }
    return value;
}

static void read_string(GString *string, const CkJsonEvent *json)
{
    if (json->type == CK_JSON_STRING)
        memcpy(g_string_set_size(string, json->length)->str, json->text, json->length);
}

static void read_field(Parser *parser, const CkJsonEvent *json)
{
    CkTimeTraceEvent *event = &parser->event;
    if (json->type == CK_JSON_KEY)
        parser->field = field_named(json);
    else if (parser->field == FIELD_TYPE && json->length == 1)
        event->type = json->text[0];
    else if (parser->field == FIELD_NAME)
        read_string(event->name, json);
    else if (parser->field == FIELD_START)
        event->start = read_number(json);
    else if (parser->field == FIELD_DURATION)
        event->duration = read_number(json);
    else if (parser->field == FIELD_THREAD)
        event->thread = read_number(json);
}

static void read_argument(Parser *parser, const CkJsonEvent *json)
{
    if (parser->in_detail)
        read_string(parser->event.detail, json);
    parser->in_detail =
        parser->field == FIELD_ARGUMENTS && json->type == CK_JSON_KEY && is(json, "detail");
}

static void start_event(Parser *parser)
{
    GString *name = g_string_truncate(parser->event.name, 0);
    GString *detail = g_string_truncate(parser->event.detail, 0);
    parser->event = (CkTimeTraceEvent){'\0', name, detail, -1, -1, -1};
    parser->field = FIELD_OTHER;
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

bool ck_time_trace_each_event(const char *path, CkTimeTraceEventFunc on_event, void *data,
                              GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) detail = g_string_new(NULL);
    Parser parser = {.on_event = on_event, .data = data, .event = {.name = name, .detail = detail}};
    g_autoptr(CkJsonStream) stream = ck_json_stream_new(path, on_json, &parser);
    g_autoptr(CkInput) input = ck_input_open(path, error);
    const char *bytes = NULL;
    size_t length = 0;
    while (input && ck_input_next(input, &bytes, &length, error)) {
        if (length == 0)
            return ck_json_stream_finish(stream, error);
        parser.quiet_bytes += length;
        if (!ck_json_stream_feed(stream, bytes, length, error))
            return false;
        if (parser.is_array)
            return true;
        if (parser.quiet_bytes > CK_TIME_TRACE_MAX_VALUE_BYTES)
            return ck_fail(error, CK_ERROR_LIMIT,
                           "%s holds a value longer than the limit of %zu MiB", path,
                           CK_TIME_TRACE_MAX_VALUE_BYTES / CK_MIB);
    }
    return false;
}
