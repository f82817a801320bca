#include "format/sqlite.h"

#include "base/fd.h"
#include "base/path.h"
#include "format/input.h"

#include <fcntl.h>
#include <math.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define GZIP_MAGIC "\x1f\x8b"
#define JOURNAL_MAGIC "\xd9\xd5"

enum {
    STEPS_PER_CHECK = 2000,
};

struct CkSqlite {
    sqlite3 *handle;
    char *name;
    int64_t steps_left;
    clock_t deadline; /* in processor time: one step may handle megabytes */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkSqliteRow, sqlite3_finalize)

/* The static program is linked with this in place of the dlopen that SQLite refers to. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__wrap_dlopen(const char *file, int mode);
void *__wrap_dlopen(G_GNUC_UNUSED const char *file, G_GNUC_UNUSED int mode)
{
    return NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static int is_over_budget(void *data)
{
    CkSqlite *database = data;
    database->steps_left -= STEPS_PER_CHECK;
    return database->steps_left < 0 || clock() > database->deadline;
}

static bool fail(const CkSqlite *database, GError **error)
{
    const int code = sqlite3_errcode(database->handle);
    if (code == SQLITE_INTERRUPT || code == SQLITE_NOMEM || code == SQLITE_TOOBIG)
        return ck_fail(error, CK_ERROR_LIMIT,
                       "%s takes more %s to read than the limit for a database of its size",
                       database->name, code == SQLITE_INTERRUPT ? "work" : "memory");
    return ck_fail(error, CK_ERROR_FORMAT, "cannot read the database %s: %s%s", database->name,
                   sqlite3_errmsg(database->handle),
                   code == SQLITE_CORRUPT ? "\nIt is truncated or damaged." : "");
}

/* That leaves views only SQLite's own functions, which compute and do nothing else. Turning off
 * TRUSTED_SCHEMA too would, in 3.40, refuse the JSON functions that rocpd's views call. */
static void restrict_database(CkSqlite *database)
{
    sqlite3_hard_heap_limit64(CK_SQLITE_MAX_HEAP_BYTES);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    sqlite3_drop_modules(database->handle, NULL); /* of virtual tables */
    sqlite3_limit(database->handle, SQLITE_LIMIT_LENGTH, CK_SQLITE_MAX_VALUE_BYTES);
    sqlite3_limit(database->handle, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_progress_handler(database->handle, STEPS_PER_CHECK, is_over_budget, database);
}

static bool open_plain(CkSqlite *database, const char *path, GError **error)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return ck_fail_errno(error, "cannot read %s", database->name);
    database->steps_left = CK_SQLITE_STEP_ALLOWANCE + CK_SQLITE_STEPS_PER_BYTE * info.st_size;
    database->deadline = clock() + CLOCKS_PER_SEC * (CK_SQLITE_SECONDS_ALLOWANCE +
                                                     info.st_size / CK_SQLITE_BYTES_PER_SECOND);
    /* An immutable file gets no locks, and no files beside it. */
    g_autofree char *absolute = ck_path_resolve(path, NULL);
    g_autofree char *escaped = g_uri_escape_string(absolute, "/", FALSE);
    g_autofree char *uri = g_strconcat("file://", escaped, "?immutable=1", NULL);
    if (sqlite3_open_v2(uri, &database->handle,
                        SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        return fail(database, error);
    restrict_database(database);
    static const char *const start = "PRAGMA cell_size_check = ON; SELECT 1 FROM sqlite_master";
    return sqlite3_exec(database->handle, start, NULL, NULL, NULL) == SQLITE_OK ||
           fail(database, error);
}

static bool write_chunk(const char *bytes, size_t length, void *data, GError **error)
{
    return ck_fd_write(*(const CkFd *)data, bytes, length) ||
           ck_fail_errno(error, "cannot unpack the database into %s", g_get_tmp_dir());
}

/* Only its owner can read the copy, which has no name once it is open. */
static bool open_gzipped(CkSqlite *database, const char *path, GError **error)
{
    g_autofree char *copy = NULL;
    g_auto(CkFd) fd = g_file_open_tmp("ck-database-XXXXXX", &copy, error);
    if (fd < 0)
        return false;
    const bool opened =
        ck_input_each_chunk(path, write_chunk, &fd, error) && open_plain(database, copy, error);
    unlink(copy);
    return opened;
}

static bool starts_with(const char *path, const char magic[2])
{
    char start[2];
    g_auto(CkFd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd >= 0 && read(fd, start, sizeof start) == sizeof start &&
           memcmp(start, magic, sizeof start) == 0;
}

/* Rows that are still in the write-ahead log would be missed, and beside a live journal the file
 * holds half a transaction. Both lie beside the file itself, not a link to it. */
static bool check_finished(const char *path, GError **error)
{
    g_autofree char *real = ck_path_resolve(path, NULL);
    g_autofree char *log = g_strconcat(real, "-wal", NULL);
    g_autofree char *journal = g_strconcat(real, "-journal", NULL);
    struct stat info;
    if (stat(log, &info) == 0 && info.st_size > 0)
        return ck_fail(
            error, CK_ERROR_FORMAT,
            "%s is unfinished: some of it is still in %s\n"
            "Once no program writes to it: sqlite3 FILE 'PRAGMA wal_checkpoint(TRUNCATE)'",
            path, log);
    if (starts_with(journal, JOURNAL_MAGIC))
        return ck_fail(error, CK_ERROR_FORMAT,
                       "%s is unfinished, as %s shows\n"
                       "The profiler is still writing it, or was stopped while it did.",
                       path, journal);
    return true;
}

CkSqlite *ck_sqlite_open(const char *path, const char *name, GError **error)
{
    g_autoptr(CkSqlite) database = g_new0(CkSqlite, 1);
    database->name = g_strdup(name);
    if (!check_finished(path, error))
        return NULL;
    const bool opened = starts_with(path, GZIP_MAGIC) ? open_gzipped(database, path, error)
                                                      : open_plain(database, path, error);
    return opened ? g_steal_pointer(&database) : NULL;
}

void ck_sqlite_close(CkSqlite *database)
{
    sqlite3_close(database->handle);
    g_free(database->name);
    g_free(database);
}

bool ck_sqlite_has_table(CkSqlite *database, const char *table)
{
    g_autoptr(CkSqliteRow) row = NULL;
    sqlite3_prepare_v2(database->handle, "SELECT 1 FROM sqlite_master WHERE name = ?", -1, &row,
                       NULL);
    return row && sqlite3_bind_text(row, 1, table, -1, NULL) == SQLITE_OK &&
           sqlite3_step(row) == SQLITE_ROW;
}

bool ck_sqlite_has_column(CkSqlite *database, const char *table, const char *column)
{
    g_autofree char *query = g_strdup_printf("SELECT `%s` FROM `%s`", column, table);
    g_autoptr(CkSqliteRow) row = NULL;
    return sqlite3_prepare_v2(database->handle, query, -1, &row, NULL) == SQLITE_OK;
}

char *ck_sqlite_column_list(CkSqlite *database, const char *table, const char *const *columns)
{
    GString *list = g_string_new(NULL);
    for (const char *const *column = columns; *column; column++) {
        g_string_append(list, list->len ? ", " : "");
        if (ck_sqlite_has_column(database, table, *column))
            g_string_append_printf(list, "`%s`.`%s`", table, *column);
        else
            g_string_append(list, "NULL");
    }
    return g_string_free(list, FALSE);
}

bool ck_sqlite_each_row(CkSqlite *database, const char *query, CkSqliteRowFunc on_row, void *data,
                        GError **error)
{
    g_autoptr(CkSqliteRow) row = NULL;
    if (sqlite3_prepare_v2(database->handle, query, -1, &row, NULL) != SQLITE_OK)
        return fail(database, error);
    int code = SQLITE_OK;
    while ((code = sqlite3_step(row)) == SQLITE_ROW)
        if (!on_row(row, data, error))
            return false;
    return code == SQLITE_DONE || fail(database, error);
}

bool ck_sqlite_each_selected(CkSqlite *database, const char *table, const char *const *columns,
                             CkSqliteRowFunc on_row, void *data, GError **error)
{
    if (!ck_sqlite_has_table(database, table))
        return true;
    g_autofree char *list = ck_sqlite_column_list(database, table, columns);
    g_autofree char *query = g_strdup_printf("SELECT %s FROM `%s`", list, table);
    return ck_sqlite_each_row(database, query, on_row, data, error);
}

const char *ck_sqlite_text(CkSqliteRow *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

static bool is_number(sqlite3_value *value)
{
    const int type = sqlite3_value_type(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

int64_t ck_sqlite_int(CkSqliteRow *row, int column, int64_t fallback)
{
    sqlite3_value *value = sqlite3_column_value(row, column);
    return is_number(value) ? sqlite3_value_int64(value) : fallback;
}

double ck_sqlite_double(CkSqliteRow *row, int column)
{
    sqlite3_value *value = sqlite3_column_value(row, column);
    return is_number(value) ? sqlite3_value_double(value) : NAN;
}
