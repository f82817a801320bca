#include "builder/ninja_log.h"

#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

#define LOG_FILE ".ninja_log"
/* Only its time counts, which is on the same clock as the outputs'. */
#define NOTE_FILE CK_TREE_STATE_DIR "/building"
#define MAX_LOG_BYTES (1024 * CK_MIB)

/* The columns of a line, in versions 5 to 7. The last line for an output counts. */
enum {
    COLUMN_START = 0,
    COLUMN_END = 1,
    COLUMN_TIME = 2, /* of the output, or of its command's start */
    COLUMN_OUTPUT = 3,
    COLUMNS = 5,
};

gint64 ck_ninja_mtime(const char *build_dir, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, build_dir);
    struct stat info;
    return stat(path, &info) == 0 ? info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec : -1;
}

static GHashTable *parse_entries(char *text)
{
    GHashTable *entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    while (text) {
        char *line = strsep(&text, "\n");
        char *columns[COLUMNS];
        for (int i = 0; i < COLUMNS; i++)
            columns[i] = strsep(&line, "\t");
        if (!text || !columns[COLUMNS - 1])
            continue;
        CkLogEntry *entry = g_new(CkLogEntry, 1);
        *entry = (CkLogEntry){g_ascii_strtoll(columns[COLUMN_START], NULL, 10),
                              g_ascii_strtoll(columns[COLUMN_END], NULL, 10),
                              g_ascii_strtoll(columns[COLUMN_TIME], NULL, 10)};
        g_hash_table_replace(entries, g_strdup(columns[COLUMN_OUTPUT]), entry);
    }
    return entries;
}

GHashTable *ck_ninja_log_read(const char *build_dir)
{
    g_autofree char *path = g_build_filename(build_dir, LOG_FILE, NULL);
    g_autofree char *text = ck_file_read(path, MAX_LOG_BYTES, NULL, NULL);
    return parse_entries(text);
}

double ck_ninja_log_seconds(GHashTable *log, const CkHistory *history, const char *output)
{
    const CkRecord *record = ck_history_find(history, output);
    if (record && record->whole)
        return record->seconds;
    const CkLogEntry *entry = g_hash_table_lookup(log, output);
    return entry && entry->end_ms > 0 ? ((double)entry->end_ms - (double)entry->start_ms) / 1000
                                      : -1;
}

static bool ends_in_mid_line(int log)
{
    char last = '\n';
    return lseek(log, -1, SEEK_END) >= 0 && read(log, &last, 1) == 1 && last != '\n';
}

/* An entry with no command's hash makes ninja run the job again, and no file need be deleted. */
bool ck_ninja_log_mark(const CkTree *tree, GHashTable *entries, const GPtrArray *outputs,
                       GError **error)
{
    if (outputs->len == 0)
        return true;
    g_autofree char *path = g_build_filename(tree->dir, LOG_FILE, NULL);
    g_auto(CkFd) log = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
    if (log < 0)
        return ck_fail_errno(error, "cannot write %s", path);
    g_autoptr(GString) lines = g_string_new(ends_in_mid_line(log) ? "\n" : "");
    for (guint i = 0; i < outputs->len; i++) {
        const CkLogEntry *entry = g_hash_table_lookup(entries, outputs->pdata[i]);
        g_string_append_printf(lines, "%" G_GINT64_FORMAT "\t%" G_GINT64_FORMAT "\t0\t%s\t0\n",
                               entry->start_ms, entry->end_ms, (const char *)outputs->pdata[i]);
    }
    return ck_fd_write(log, lines->str, lines->len) ||
           ck_fail_errno(error, "cannot write %s", path);
}

struct stat ck_ninja_log_stat(const CkTree *tree)
{
    g_autofree char *path = g_build_filename(tree->dir, LOG_FILE, NULL);
    struct stat info;
    return stat(path, &info) == 0 ? info : (struct stat){0};
}

/* Marks that stay do no harm: they are true. */
void ck_ninja_log_take_back(const CkTree *tree, const struct stat *before)
{
    g_autofree char *path = g_build_filename(tree->dir, LOG_FILE, NULL);
    const struct stat now = ck_ninja_log_stat(tree);
    if (now.st_ino == before->st_ino && now.st_size > before->st_size &&
        truncate(path, before->st_size) == 0)
        utimensat(AT_FDCWD, path, (struct timespec[]){before->st_atim, before->st_mtim}, 0);
}

static bool mark_unfinished(const CkTree *tree, gint64 start, GError **error)
{
    g_autofree char *path = g_build_filename(tree->dir, LOG_FILE, NULL);
    if (access(path, F_OK) != 0)
        return true;
    g_autofree char *text = ck_file_read(path, MAX_LOG_BYTES, NULL, error);
    if (!text)
        return false;
    g_autoptr(GHashTable) entries = parse_entries(text);
    g_autoptr(GPtrArray) unfinished = g_ptr_array_new();
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, entries);
    for (gpointer output, entry; g_hash_table_iter_next(&iter, &output, &entry);)
        if (((const CkLogEntry *)entry)->mtime < start &&
            ck_ninja_mtime(tree->dir, output) >= start)
            g_ptr_array_add(unfinished, output);
    return ck_ninja_log_mark(tree, entries, unfinished, error);
}

bool ck_ninja_log_end(const CkTree *tree, bool succeeded, GError **error)
{
    const gint64 start = ck_ninja_mtime(tree->dir, NOTE_FILE);
    if (start < 0)
        return true;
    if (!succeeded && !mark_unfinished(tree, start, error))
        return false;
    g_autofree char *note = g_build_filename(tree->dir, NOTE_FILE, NULL);
    return ck_remove_tree(note, error);
}

bool ck_ninja_log_begin(const CkTree *tree, GError **error)
{
    if (!ck_ninja_log_end(tree, false, error))
        return false;
    g_autofree char *note = g_build_filename(tree->dir, NOTE_FILE, NULL);
    return ck_file_write(note, "", 0, error);
}
