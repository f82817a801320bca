/* The rows of one logic file, made ready to merge: each with the key that finds its rivals. */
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
    const CkYaml *size;       /* less any leading dimensions, unless --no-trim */
    const CkYaml *assertions; /* NULL with --prune */
    guint tag;                /* 0 without --tags */
} CkRowKey;

/* A table whose keys start with a CkRowKey. */
GHashTable *ck_row_table_new(void);

typedef struct {
    CkRowKey key;
    const CkYaml *size; /* as the file has it; with --prune, the key's */
    guint solution;
    const CkYaml *speed;
} CkReadyRow;

typedef struct {
    GArray *rows;         /* of CkReadyRow */
    GArray *impossible;   /* of CkReadyRow: those left out for their speed */
    GPtrArray *solutions; /* of const CkYaml, by position */
    bool needs_tags;      /* --prune makes rivals of rows that only --tags keeps apart */
} CkReadyRows;

/* `base` is the file that they will go into. New nodes belong to `logic`. With `keep_all`, rows
 * stay whatever their speed. */
bool ck_ready_rows_init(CkReadyRows *ready, const CkLogic *logic, const CkLogic *base,
                        const CkMergeOptions *options, bool keep_all, GError **error);
void ck_ready_rows_clear(CkReadyRows *ready);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkReadyRows, ck_ready_rows_clear)

/* To find the faster of two rows: an impossible speed is below every other. */
double ck_row_rank(const CkYaml *speed);
