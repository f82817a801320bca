/* JSON as a stream of events, in constant memory. */
#pragma once

#include "base/error.h"

#define CK_JSON_MAX_DEPTH 256

typedef enum {
    CK_JSON_NULL,
    CK_JSON_BOOL,
    CK_JSON_NUMBER,
    CK_JSON_STRING,
    CK_JSON_ARRAY,
    CK_JSON_OBJECT,
    CK_JSON_KEY, /* events only */
    CK_JSON_END, /* events only: of an array or object */
} CkJsonType;

typedef struct {
    CkJsonType type;
    unsigned depth;   /* containers around it; an END has the depth of its container's start */
    const char *text; /* of a key, string, number or bool; not NUL-terminated */
    size_t length;
} CkJsonEvent;

/* Returning false, with `error` set, stops the parser. */
typedef bool (*CkJsonEventFunc)(const CkJsonEvent *event, void *data, GError **error);

typedef struct CkJsonStream CkJsonStream;

/* `name` stands for the input in errors. Comments and a leading byte-order mark are accepted. */
CkJsonStream *ck_json_stream_new(const char *name, CkJsonEventFunc on_event, void *data);
bool ck_json_stream_feed(CkJsonStream *stream, const char *bytes, size_t length, GError **error);
/* Fails when the document is unfinished. */
bool ck_json_stream_finish(CkJsonStream *stream, GError **error);
void ck_json_stream_free(CkJsonStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkJsonStream, ck_json_stream_free)
