#include "sched/history.h"

#include "base/fd.h"
#include "base/file.h"

#include <fcntl.h>
#include <inttypes.h>

#define HEADER "ck-history "
#define LARGEST_FIGURE ((uint64_t)1 << 46)
enum {
    FORMAT = 1
};

typedef struct {
    double sum;
    unsigned count;
} Mean;

struct CkHistory {
    char *path; /* NULL when it must not be written */
    CkFd file;
    bool needs_rewrite; /* before anything can be appended */
    bool is_bloated;
    GHashTable *entries;      /* output -> CkRecord */
    GHashTable *target_bytes; /* target -> Mean */
    Mean bytes;
};

static void add_to_mean(Mean *mean, double value)
{
    mean->sum += value;
    mean->count++;
}

static double mean_of(const Mean *mean)
{
    return mean->count ? MAX(mean->sum, 0) / mean->count : 0;
}

/* CMake keeps a target's objects below CMakeFiles/TARGET.dir. */
static char *target_of(const char *output)
{
    const char *end = strstr(output, ".dir/");
    return g_strndup(output, end ? (size_t)(end - output) : 0);
}

static void add_to_means(CkHistory *history, const char *output, const CkRecord *record)
{
    /* A job that was stopped early says nothing about its neighbours. */
    if (!record->whole && record->bytes <= ck_history_guess(history, output))
        return;
    /* Nor does a custom command about compilers. */
    if (g_str_has_prefix(output, CK_HISTORY_COMMAND))
        return;
    g_autofree char *target = target_of(output);
    Mean *mean = g_hash_table_lookup(history->target_bytes, target);
    if (!mean) {
        mean = g_new0(Mean, 1);
        g_hash_table_insert(history->target_bytes, g_steal_pointer(&target), mean);
    }
    add_to_mean(mean, (double)record->bytes);
    add_to_mean(&history->bytes, (double)record->bytes);
}

static bool take_figure(char **rest, uint64_t *figure)
{
    const char *field = strsep(rest, " ");
    return *rest && g_ascii_string_to_unsigned(field, 10, 0, LARGEST_FIGURE, figure, NULL);
}

static void parse_line(CkHistory *history, char *line)
{
    uint64_t bytes = 0;
    uint64_t milliseconds = 0;
    if (!take_figure(&line, &bytes) || !take_figure(&line, &milliseconds))
        return;
    const char *kind = strsep(&line, " ");
    const bool whole = g_str_equal(kind, "whole");
    if (!line || !(whole || g_str_equal(kind, "part")))
        return;
    CkRecord *entry = g_new(CkRecord, 1);
    *entry = (CkRecord){bytes, (double)milliseconds / 1000, whole};
    g_hash_table_replace(history->entries, g_strdup(line), entry);
}

static bool parse(CkHistory *history, char *text, size_t length, GError **problem)
{
    const char *limit = text + length;
    const bool has_header = g_str_has_prefix(text, HEADER);
    if (has_header && g_ascii_strtoull(text + strlen(HEADER), NULL, 10) > FORMAT)
        return ck_fail(problem, CK_ERROR_FORMAT, "%s was written by a newer ck", history->path);
    size_t lines = 0;
    for (char *end; (end = memchr(text, '\n', (size_t)(limit - text))); text = end + 1, lines++) {
        *end = '\0';
        parse_line(history, g_strchomp(text));
    }
    history->needs_rewrite = !has_header || text != limit;
    history->is_bloated = lines > 2 * g_hash_table_size(history->entries) + 100;
    return true;
}

static bool load(CkHistory *history, GError **problem)
{
    g_autoptr(GError) error = NULL;
    size_t length = 0;
    g_autofree char *text = ck_file_read(history->path, CK_HISTORY_MAX_BYTES, &length, &error);
    if (text)
        return parse(history, text, length, problem);
    if (g_error_matches(error, CK_ERROR, CK_ERROR_NOT_FOUND))
        return true;
    g_propagate_error(problem, g_steal_pointer(&error));
    return false;
}

CkHistory *ck_history_open(const char *path, GError **problem)
{
    CkHistory *history = g_new(CkHistory, 1);
    *history = (CkHistory){
        .path = g_strdup(path),
        .file = -1,
        .needs_rewrite = true,
        .entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .target_bytes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    if (!load(history, problem))
        g_clear_pointer(&history->path, g_free);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, history->entries);
    for (gpointer output, entry; g_hash_table_iter_next(&iter, &output, &entry);)
        add_to_means(history, output, entry);
    return history;
}

const CkRecord *ck_history_find(const CkHistory *history, const char *output)
{
    return g_hash_table_lookup(history->entries, output);
}

uint64_t ck_history_guess(const CkHistory *history, const char *output)
{
    g_autofree char *target = target_of(output);
    const Mean *mean = g_hash_table_lookup(history->target_bytes, target);
    return (uint64_t)mean_of(mean ? mean : &history->bytes);
}

static int larger_first(gconstpointer a, gconstpointer b)
{
    const uint64_t first = *(const uint64_t *)a;
    const uint64_t second = *(const uint64_t *)b;
    return (first < second) - (first > second);
}

GArray *ck_history_sizes(const CkHistory *history)
{
    GArray *sizes = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, history->entries);
    for (gpointer entry; g_hash_table_iter_next(&iter, NULL, &entry);)
        g_array_append_val(sizes, ((const CkRecord *)entry)->bytes);
    g_array_sort(sizes, larger_first);
    return sizes;
}

static void append_line(GString *text, const char *output, const CkRecord *record)
{
    g_string_append_printf(text, "%" PRIu64 " %.0f %s %s\n", record->bytes, record->seconds * 1000,
                           record->whole ? "whole" : "part", output);
}

static bool rewrite(const CkHistory *history, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, HEADER "%d\n", FORMAT);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, history->entries);
    for (gpointer output, entry; g_hash_table_iter_next(&iter, &output, &entry);)
        append_line(text, output, entry);
    return ck_file_write(history->path, text->str, (gssize)text->len, error);
}

static bool save(CkHistory *history, const char *output, const CkRecord *record, GError **error)
{
    if (history->needs_rewrite) {
        history->needs_rewrite = false;
        return rewrite(history, error);
    }
    if (history->file < 0)
        history->file = open(history->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    g_autoptr(GString) line = g_string_new(NULL);
    append_line(line, output, record);
    if (history->file < 0 || !ck_fd_write(history->file, line->str, line->len))
        return ck_fail_errno(error, "cannot write %s", history->path);
    return true;
}

bool ck_history_record(CkHistory *history, const char *output, CkRecord record, GError **error)
{
    CkRecord *entry = g_hash_table_lookup(history->entries, output);
    if (strchr(output, '\n') || (!record.whole && record.bytes <= (entry ? entry->bytes : 0)))
        return true;
    if (!entry) {
        entry = g_new0(CkRecord, 1);
        g_hash_table_insert(history->entries, g_strdup(output), entry);
    }
    if (!record.whole)
        record.seconds = MAX(record.seconds, entry->seconds);
    *entry = record;
    add_to_means(history, output, &record);
    if (!history->path || save(history, output, &record, error))
        return true;
    g_clear_pointer(&history->path, g_free);
    return false;
}

void ck_history_free(CkHistory *history)
{
    /* Not earlier: waiting for the disk would keep the scheduler from its watch. */
    if (history->is_bloated && history->file >= 0 && history->path)
        rewrite(history, NULL);
    ck_fd_close(&history->file);
    g_hash_table_unref(history->entries);
    g_hash_table_unref(history->target_bytes);
    g_free(history->path);
    g_free(history);
}
