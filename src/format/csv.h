/* Reads a CSV file, plain or gzipped, a row at a time and by the titles of its columns. A
 * byte-order mark, any line ending, blank rows, a repeated header and text above the header are
 * all accepted. Errors name the file and the line. */
#pragma once

#include "base/file.h"

#define CK_CSV_MAX_FIELD_BYTES CK_MIB
#define CK_CSV_MAX_HEADER_BYTES (8 * CK_MIB)
#define CK_CSV_MAX_COLUMNS 65536

typedef struct CkCsv CkCsv;

/* Returning false, with `error` set, stops the reading. */
typedef bool (*CkCsvFunc)(CkCsv *csv, void *data, GError **error);

typedef struct {
    /* The header is the first line with all these titles. At least one, then NULL. */
    const char *const *required;
    CkCsvFunc on_header; /* says which further columns to keep */
    CkCsvFunc on_row;
    bool amid_text;  /* rows start with a number or nothing, and all other lines are skipped */
    bool ragged;     /* rows may end after the last column that is kept */
    bool short_rows; /* rows that end before that are skipped */
} CkCsvFormat;

/* Adds a string to `warnings` only if the file may be truncated, as it lacks its last line break.
 */
bool ck_csv_read(const char *path, const CkCsvFormat *format, void *data, GPtrArray *warnings,
                 GError **error);

int ck_csv_columns(const CkCsv *csv);
const char *ck_csv_title(const CkCsv *csv, int column);

/* Only the fields of kept columns are stored. */
void ck_csv_keep(CkCsv *csv, int column);
/* Keeps and returns the first column with this title; -1 when there is none. */
int ck_csv_keep_titled(CkCsv *csv, const char *title);

/* A kept field of the current row; "" for column -1. */
const char *ck_csv_field(const CkCsv *csv, int column);
/* The same as a number, whose digits may be grouped. Empty and "n/a" give NAN. */
bool ck_csv_number(const CkCsv *csv, int column, double *number, GError **error);
/* '.' unless this is called. */
void ck_csv_set_decimal_mark(CkCsv *csv, char mark);

/* Sets an error about the current row, and is false. */
bool ck_csv_fail(const CkCsv *csv, GError **error, CkErrorCode code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
