/* Reads an SQLite database, plain or gzipped, that anyone may have written. Nothing is written to
 * it or beside it, no extension is loaded, and its views get only so much work and memory. */
#pragma once

#include "base/file.h"

#include <stdint.h>

#define CK_SQLITE_MAGIC "SQLite format 3"
#define CK_SQLITE_MAX_VALUE_BYTES (16 * CK_MIB)
#define CK_SQLITE_MAX_HEAP_BYTES (1024 * CK_MIB)
/* Steps of SQLite's machine, for all queries together. Real files take about 1 for each byte. */
#define CK_SQLITE_STEPS_PER_BYTE 50
#define CK_SQLITE_STEP_ALLOWANCE 10000000
/* Processor time, likewise. */
#define CK_SQLITE_BYTES_PER_SECOND 500000
#define CK_SQLITE_SECONDS_ALLOWANCE 2

typedef struct CkSqlite CkSqlite;
typedef struct sqlite3_stmt CkSqliteRow;

/* `name` stands for the file in errors. */
CkSqlite *ck_sqlite_open(const char *path, const char *name, GError **error);
void ck_sqlite_close(CkSqlite *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkSqlite, ck_sqlite_close)

/* Whether there is such a table or view, and whether that has the column. */
bool ck_sqlite_has_table(CkSqlite *database, const char *table);
bool ck_sqlite_has_column(CkSqlite *database, const char *table, const char *column);
/* `columns`, which end with NULL, as a list for SELECT, with NULL for those that `table` lacks. */
char *ck_sqlite_column_list(CkSqlite *database, const char *table, const char *const *columns);

/* Returning false, with `error` set, stops the query. */
typedef bool (*CkSqliteRowFunc)(CkSqliteRow *row, void *data, GError **error);
bool ck_sqlite_each_row(CkSqlite *database, const char *query, CkSqliteRowFunc on_row, void *data,
                        GError **error);
/* The same for such a list of the columns of `table`, which has no rows if it is missing. */
bool ck_sqlite_each_selected(CkSqlite *database, const char *table, const char *const *columns,
                             CkSqliteRowFunc on_row, void *data, GError **error);

/* NULL for NULL. It lasts until the next row. */
const char *ck_sqlite_text(CkSqliteRow *row, int column);
/* `fallback` and NAN for what is no number. */
int64_t ck_sqlite_int(CkSqliteRow *row, int column, int64_t fallback);
double ck_sqlite_double(CkSqliteRow *row, int column);
