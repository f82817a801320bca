/* The rows of one logic file, made ready to merge: tagged and trimmed. */
#pragma once

#include "tune/logic/logic.h"
#include "tune/logic/merge_options.h"

/* A tag says what a solution needs of its caller. Zero in a field means: nothing. */
enum {
    CK_TAG_ALPHA = 0x03,
    CK_TAG_BETA = 0x0C,
    CK_TAG_C_EQUALS_D = 0x10,
    CK_TAG_MATRIX = 0x20,
};

/* What makes two rows rivals. */
typedef struct {
    const CkYaml *size;
    guint tag; /* 0 without --tags */
} CkRowKey;

/* A table whose keys start with a CkRowKey. */
GHashTable *ck_row_table_new(void);

typedef struct {
    CkRowKey key;
    guint solution;
    const CkYaml *speed;
} CkReadyRow;

typedef struct {
    GArray *rows;         /* of CkReadyRow */
    GPtrArray *solutions; /* of const CkYaml, by position; NULL for those that nothing uses */
    bool needs_tags;      /* a size has rows with different tags, and --tags is off */
} CkReadyRows;

/* `base` is the file that they will go into. New nodes belong to `logic`. */
bool ck_ready_rows_init(CkReadyRows *ready, const CkLogic *logic, const CkLogic *base,
                        const CkMergeOptions *options, GError **error);
void ck_ready_rows_clear(CkReadyRows *ready);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkReadyRows, ck_ready_rows_clear)

/* A speed that is not a number counts as 0. */
double ck_row_speed(const CkYaml *speed);
