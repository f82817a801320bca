/* Picks known fields out of a JSON file of any size, plain or gzipped, and passes over the rest. */
#pragma once

#include "format/json_stream.h"

#include <stdint.h>

/* A field is known by its index in a table of these. Index 0 is the document itself. */
typedef struct {
    int parent;
    const char *key; /* NULL for each item of an array */
    int same_as;     /* another field, whose members it has too; or 0 */
} CkJsonField;

/* Gets each value of a field, and for an array or object also its CK_JSON_END. */
typedef bool (*CkJsonFieldFunc)(int field, const CkJsonEvent *event, void *data, GError **error);

typedef struct {
    const CkJsonField *fields;
    int count;
    int bare_array; /* the field that the document stands for if it is an array */
    CkJsonFieldFunc on_field;
} CkJsonFormat;

bool ck_json_fields_read(const char *path, const CkJsonFormat *format, void *data, GError **error);

/* A number that is not negative, in quotes or not, times 10 to the `decimals`, and exact even
 * beyond 2^53. It is -1 for anything else, and from 2^62 on. */
int64_t ck_json_event_fixed(const CkJsonEvent *event, int decimals);
/* Replaces `text` with the event's. */
void ck_json_event_copy(const CkJsonEvent *event, GString *text);
