/* The floor for reading a database: SQLite runs a query, and each value is fetched and dropped. */

#include <sqlite3.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *row = NULL;
    if (argc != 3 ||
        sqlite3_open_v2(argv[1], &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) ||
        sqlite3_prepare_v2(database, argv[2], -1, &row, NULL)) {
        fputs("usage: bare_sqlite FILE QUERY\n", stderr);
        return 1;
    }
    size_t rows = 0;
    int code = SQLITE_OK;
    for (; (code = sqlite3_step(row)) == SQLITE_ROW; rows++) {
        for (int i = 0; i < sqlite3_column_count(row); i++) {
            if (sqlite3_column_type(row, i) == SQLITE_TEXT)
                sqlite3_column_text(row, i);
            else
                sqlite3_column_int64(row, i);
        }
    }
    sqlite3_finalize(row);
    sqlite3_close(database);
    printf("%zu rows\n", rows);
    return code != SQLITE_DONE;
}
