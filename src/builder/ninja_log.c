#include "builder/ninja_log.h"

#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

/* Only its time counts, which is on the same clock as the outputs'. */
#define NOTE_FILE CK_TREE_STATE_DIR "/building"
#define MAX_LOG_BYTES (1024 * CK_MIB)

/* The columns of a line, in versions 5 to 7. The last line for an output counts. */
enum {
    COLUMN_TIME = 2, /* of the output, or of its command's start */
    COLUMN_OUTPUT = 3,
    COLUMNS = 5,
};

/* In nanoseconds, as ninja has it; -1 for a missing file. */
static gint64 modification_time(const CkTree *tree, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, tree->dir);
    struct stat info;
    return stat(path, &info) == 0 ? info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec : -1;
}

/* The outputs whose last entry is older than `start`. The keys point into `text`. */
static GHashTable *find_earlier_outputs(char *text, gint64 start)
{
    GHashTable *outputs = g_hash_table_new(g_str_hash, g_str_equal);
    while (text) {
        char *line = strsep(&text, "\n");
        char *columns[COLUMNS];
        for (int i = 0; i < COLUMNS; i++)
            columns[i] = strsep(&line, "\t");
        if (!text || !columns[COLUMNS - 1])
            continue;
        if (g_ascii_strtoll(columns[COLUMN_TIME], NULL, 10) < start)
            g_hash_table_add(outputs, columns[COLUMN_OUTPUT]);
        else
            g_hash_table_remove(outputs, columns[COLUMN_OUTPUT]);
    }
    return outputs;
}

/* An entry with no command's hash makes ninja run the job again, and no file need be deleted. */
static bool mark_unfinished(const CkTree *tree, gint64 start, GError **error)
{
    g_autofree char *path = g_build_filename(tree->dir, ".ninja_log", NULL);
    if (access(path, F_OK) != 0)
        return true;
    g_autofree char *text = ck_file_read(path, MAX_LOG_BYTES, NULL, error);
    if (!text)
        return false;
    g_autoptr(GString) entries = g_string_new(*text && !g_str_has_suffix(text, "\n") ? "\n" : "");
    g_autoptr(GHashTable) outputs = find_earlier_outputs(text, start);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, outputs);
    for (gpointer output; g_hash_table_iter_next(&iter, &output, NULL);)
        if (modification_time(tree, output) >= start)
            g_string_append_printf(entries, "0\t0\t0\t%s\t0\n", (const char *)output);
    g_auto(CkFd) log = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (log < 0 || !ck_fd_write(log, entries->str, entries->len))
        return ck_fail_errno(error, "cannot write %s", path);
    return true;
}

bool ck_ninja_log_end(const CkTree *tree, bool succeeded, GError **error)
{
    const gint64 start = modification_time(tree, NOTE_FILE);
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
