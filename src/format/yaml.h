/* A YAML file as a read-only tree, with the values that PyYAML's safe loader gives (YAML 1.1).
 * An alias is the node it names, merge keys are applied, and of repeated keys the last value
 * counts. Readers accept NULL and nodes of the wrong type, so look-ups can be chained. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define CK_YAML_MAX_FILE_BYTES ((size_t)256 * 1024 * 1024)
#define CK_YAML_MAX_DEPTH 128
#define CK_YAML_MAX_NODES ((size_t)20 * 1000 * 1000)
/* What aliases may add when written out, counting 8 bytes for each node and its text. */
#define CK_YAML_MAX_ALIAS_BYTES ((size_t)64 * 1024 * 1024)

typedef enum {
    CK_YAML_NULL,
    CK_YAML_BOOL,
    CK_YAML_INT,
    CK_YAML_FLOAT,
    CK_YAML_STRING, /* dates too */
    CK_YAML_LIST,
    CK_YAML_MAP,
} CkYamlType;

typedef enum {
    CK_YAML_PLAIN,  /* a scalar with no quotes */
    CK_YAML_QUOTED, /* a scalar in quotes, or after | or > */
    CK_YAML_BLOCK,  /* a list or mapping, an item to a line */
    CK_YAML_FLOW,   /* one in brackets or braces */
} CkYamlStyle;

typedef struct CkYaml CkYaml;
struct CkYaml {
    union {
        const char *text;           /* of a scalar, as spelled, less its quotes */
        const CkYaml *const *items; /* of a list; in a mapping, keys and values in turn */
    };
    uint32_t length;      /* bytes of text, items of a list, or pairs of a mapping */
    uint32_t line;        /* from 1; 0 for a node that came from no file */
    uint32_t column : 24; /* from 1 */
    uint32_t type : 4;    /* CkYamlType */
    uint32_t style : 4;   /* CkYamlStyle */
};

/* Owns nodes: they live as long as it does. */
typedef struct {
    const CkYaml *root; /* an empty file gives a null */
    char *name;         /* of the file, for errors */
    bool ends_mid_line; /* the text has no final line break */
    GPtrArray *blocks;  /* private from here on */
    char *room;
    size_t room_bytes;
} CkYamlDoc;

/* Errors start with "NAME:LINE:COLUMN: ". A byte-order mark, CRLF and UTF-16 are accepted. */
CkYamlDoc *ck_yaml_parse(const char *text, size_t length, const char *name, GError **error);
CkYamlDoc *ck_yaml_load(const char *path, GError **error);
void ck_yaml_doc_free(CkYamlDoc *doc);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkYamlDoc, ck_yaml_doc_free)

/* Sets a CK_ERROR_FORMAT that points at `node`, or at the file when that is NULL; is false. */
void ck_yaml_error(GError **error, const CkYamlDoc *doc, const CkYaml *node, const char *format,
                   ...) G_GNUC_PRINTF(4, 5);
#define ck_yaml_fail(...) (ck_yaml_error(__VA_ARGS__), ck_false())

static inline bool ck_yaml_is(const CkYaml *node, CkYamlType type)
{
    return node && node->type == type;
}

static inline bool ck_yaml_is_scalar(const CkYaml *node)
{
    return node && node->type < CK_YAML_LIST;
}

/* Items of a list or pairs of a mapping; 0 for anything else. */
static inline size_t ck_yaml_length(const CkYaml *node)
{
    return node && node->type >= CK_YAML_LIST ? node->length : 0;
}

/* An item of a list, or a value of a mapping, in the file's order. NULL past the end. */
const CkYaml *ck_yaml_at(const CkYaml *node, size_t index);
/* The text of a mapping's key. */
const char *ck_yaml_key_at(const CkYaml *map, size_t index);
/* NULL when the key is absent; a key with no value gives a CK_YAML_NULL node. */
const CkYaml *ck_yaml_get(const CkYaml *map, const char *key);

/* Each reads the member `key`, or with a NULL key `node` itself. */
/* The source text of any scalar but a null; else NULL. */
const char *ck_yaml_text(const CkYaml *node, const char *key);
/* As Python tests it: false when absent, null, false, zero or empty. */
bool ck_yaml_truthy(const CkYaml *node, const char *key);
/* An integer that fits. */
int64_t ck_yaml_int(const CkYaml *node, const char *key, int64_t fallback);
/* An integer or a float. */
double ck_yaml_double(const CkYaml *node, const char *key, double fallback);

/* As Python compares: key order does not count, and 1, 1.0 and true are equal. */
bool ck_yaml_equal(const CkYaml *a, const CkYaml *b);
/* Equal nodes have equal hashes. */
guint ck_yaml_hash(const CkYaml *node);
/* A table whose keys are nodes, compared by value. */
GHashTable *ck_yaml_table_new(void);

/* New nodes belong to `doc`. They may hold nodes of another, which must then outlive them. */
CkYamlDoc *ck_yaml_doc_new(const char *name);
CkYaml *ck_yaml_new_scalar(CkYamlDoc *doc, CkYamlType type, const char *text, size_t length);
CkYaml *ck_yaml_new_int(CkYamlDoc *doc, int64_t value);
/* Block style. For a mapping, `items` holds `length` pairs. */
CkYaml *ck_yaml_new_collection(CkYamlDoc *doc, CkYamlType type, const CkYaml *const *items,
                               size_t length);
/* A copy of the mapping with `key` set in its place, or else added last. NULL removes the key. */
CkYaml *ck_yaml_with(CkYamlDoc *doc, const CkYaml *map, const char *key, const CkYaml *value);
/* A copy of the list with one item replaced. */
CkYaml *ck_yaml_with_item(CkYamlDoc *doc, const CkYaml *list, size_t index, const CkYaml *item);
/* A deep copy, which needs the original no longer, and comes from no file. */
CkYaml *ck_yaml_copy(CkYamlDoc *doc, const CkYaml *node);
