#include "tune/run/sizes.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/text.h"

#define CLIENT_SIZE "problem-size="

enum {
    LEADING_DIMENSIONS = 4,
    UNBATCHED_INDICES = 3,
    MOST_INDICES = 32,
    /* More than any tuning can measure in one task. */
    MOST_SIZES = 1000000,
};

typedef struct {
    GHashTable *known;
    GPtrArray *missing;
    size_t indices; /* numbers in a size; 0 when the logic does not show it */
    guint budget;
    int64_t numbers[MOST_INDICES];
} Search;

GHashTable *ck_sizes_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static char *format_size(const int64_t *numbers, size_t count)
{
    GString *text = g_string_new("[");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, i ? ", " : "", numbers[i]);
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

static char *format_list(const CkYaml *list, size_t count)
{
    int64_t numbers[MOST_INDICES];
    for (size_t i = 0; i < count; i++)
        numbers[i] = ck_yaml_int(ck_yaml_at(list, i), NULL, 0);
    return format_size(numbers, count);
}

static size_t count_indices(const CkLogic *logic, const CkYaml *size)
{
    const size_t length = MIN(ck_yaml_length(size), MOST_INDICES);
    const bool padded =
        ck_logic_is_trimmable(logic) && length >= UNBATCHED_INDICES + LEADING_DIMENSIONS;
    return padded ? length - LEADING_DIMENSIONS : length;
}

static void add_rows(GHashTable *sizes, const CkLogic *logic)
{
    for (guint i = 0; i < logic->rows->len; i++) {
        const CkYaml *size = g_array_index(logic->rows, CkLogicRow, i).size;
        g_hash_table_add(sizes, format_list(size, count_indices(logic, size)));
    }
}

/* The columns are the unit, SizeI, SizeJ and so on, other figures, and the kernels' names, which
 * alone have an underscore. A kernel that could not run a size has -1, or nothing. */
static void add_timed_size(GHashTable *sizes, char **titles, char *row)
{
    int64_t numbers[MOST_INDICES];
    size_t count = 0;
    for (; *titles && row; titles++) {
        const char *field = strsep(&row, ",");
        char *end = NULL;
        if (strchr(*titles, '_')) {
            if (g_ascii_strtod(field, &end) >= 0 && end != field) {
                g_hash_table_add(sizes, format_size(numbers, count));
                break;
            }
        } else if (g_str_has_prefix(*titles, "Size") && count < MOST_INDICES) {
            numbers[count++] = g_ascii_strtoll(field, NULL, 10);
        }
    }
}

/* Not by ck_csv_read: a search can have more candidates than that allows columns. False when the
 * file names no kernel. */
static bool add_timed_sizes_of_file(GHashTable *sizes, const char *path)
{
    g_autoptr(FILE) file = fopen(path, "re");
    g_autofree char *line = NULL;
    size_t room = 0;
    if (!file || getline(&line, &room, file) <= 0 || !strchr(line, '_'))
        return false;
    g_auto(GStrv) titles = ck_split_list(line, ",");
    while (getline(&line, &room, file) > 0)
        add_timed_size(sizes, titles, line);
    return true;
}

/* Those for which the client wrote a speed. False when its files are gone. */
static bool add_timed_sizes(GHashTable *sizes, const CkYaml *config, const char *results)
{
    const char *name = ck_yaml_text(ck_yaml_get(config, "GlobalParameters"), "BenchmarkDataPath");
    g_autofree char *dir = g_build_filename(results, name ?: "2_BenchmarkData", NULL);
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    bool found = false;
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        found |= g_str_has_suffix(path, ".csv") && add_timed_sizes_of_file(sizes, path);
    }
    return found;
}

static void expect(Search *search, char *size)
{
    if (g_hash_table_add(search->known, g_strdup(size)))
        g_ptr_array_add(search->missing, size);
    else
        g_free(size);
}

/* An item of a range is [value], [low, high], [low, step, high] or [low, step, growth, high]; or
 * the number of the index that it follows. Items that are left out follow the first. */
static void expect_range(Search *search, const CkYaml *range, size_t index, size_t count)
{
    if (index == count) {
        search->budget--;
        expect(search, format_size(search->numbers, count));
        return;
    }
    const CkYaml *item = ck_yaml_at(range, index);
    const size_t length = ck_yaml_length(item);
    if (length == 0) {
        const int64_t followed = ck_yaml_int(item, NULL, 0);
        /* Tensile gives an index that follows a later one the value of the size before. */
        if (followed < 0 || followed >= (int64_t)index)
            return;
        search->numbers[index] = search->numbers[followed];
        expect_range(search, range, index + 1, count);
        return;
    }
    int64_t value = ck_yaml_int(ck_yaml_at(item, 0), NULL, 0);
    int64_t step = length == 1 ? 1 : ck_yaml_int(ck_yaml_at(item, length > 2), NULL, 0);
    const int64_t growth = length == 4 ? ck_yaml_int(ck_yaml_at(item, 2), NULL, 0) : 0;
    const int64_t high = ck_yaml_int(ck_yaml_at(item, length - 1), NULL, 0);
    for (guint steps = 0; search->budget > 0 && steps < MOST_SIZES; steps++) {
        const guint budget = search->budget;
        search->numbers[index] = value;
        expect_range(search, range, index + 1, count);
        if (search->budget == budget || __builtin_add_overflow(value, step, &value) ||
            value > high || __builtin_add_overflow(step, growth, &step))
            return;
    }
}

static const CkYaml *entries_of(const CkYaml *config)
{
    const CkYaml *group = ck_yaml_at(ck_yaml_at(ck_yaml_get(config, "BenchmarkProblems"), 0), 1);
    return ck_yaml_get(ck_yaml_at(ck_yaml_get(group, "BenchmarkFinalParameters"), 0),
                       "ProblemSizes");
}

static void expect_exact(Search *search, const CkYaml *entry, const CkLogic *logic)
{
    const CkYaml *exact = ck_yaml_get(entry, "Exact");
    exact = ck_yaml_get(exact, "sizes") ?: exact;
    const size_t count = search->indices ?: count_indices(logic, exact);
    if (ck_yaml_is(exact, CK_YAML_LIST) && ck_yaml_length(exact) >= count)
        expect(search, format_list(exact, count));
}

static void expect_client_size(Search *search, const char *list)
{
    g_auto(GStrv) numbers = g_strsplit(list, ",", MOST_INDICES);
    size_t count = 0;
    for (; numbers[count]; count++)
        search->numbers[count] = g_ascii_strtoll(numbers[count], NULL, 10);
    expect(search, format_size(search->numbers, count));
}

static bool expect_listed_sizes(Search *search, const char *step)
{
    g_autofree char *path = g_build_filename(step, "source/ClientParameters.ini", NULL);
    g_autofree char *text = ck_file_read_text(path, CK_YAML_MAX_FILE_BYTES, NULL);
    g_auto(GStrv) lines = ck_split_list(text ?: "", "\n");
    bool found = false;
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, CLIENT_SIZE))
            continue;
        expect_client_size(search, *line + strlen(CLIENT_SIZE));
        found = true;
    }
    return found;
}

/* Those that Tensile told its client to time. False when that cannot be read. */
static bool expect_client_sizes(Search *search, const char *results)
{
    g_autofree char *problems = g_build_filename(results, "1_BenchmarkProblems", NULL);
    g_autoptr(GPtrArray) names = ck_dir_list(problems, NULL);
    bool found = false;
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *step = g_build_filename(problems, names->pdata[i], "00_Final", NULL);
        found |= expect_listed_sizes(search, step);
        /* Newer TensileLite has a folder for each set of parameters. */
        g_autofree char *caches = g_build_filename(step, "caches", NULL);
        g_autoptr(GPtrArray) keys = ck_dir_list(caches, NULL);
        for (guint j = 0; keys && j < keys->len; j++) {
            g_autofree char *cache = g_build_filename(caches, keys->pdata[j], NULL);
            found |= expect_listed_sizes(search, cache);
        }
    }
    return found;
}

/* False when the config only implies some sizes, and Tensile's list of those is gone. */
static bool expect_config_sizes(Search *search, const CkYaml *config, const CkLogic *logic,
                                const char *results)
{
    const CkYaml *entries = entries_of(config);
    /* Tensile works out the default sizes, which are a range, and those of a convolution. */
    bool is_implied = !entries;
    for (size_t i = 0; i < ck_yaml_length(entries); i++) {
        const CkYaml *entry = ck_yaml_at(entries, i);
        expect_exact(search, entry, logic);
        const CkYaml *range = ck_yaml_get(entry, "Range");
        if (ck_yaml_length(range) > 0)
            expect_range(search, range, 0, search->indices ?: count_indices(logic, range));
        is_implied |= ck_yaml_get(entry, "Conv") != NULL;
    }
    return !is_implied || expect_client_sizes(search, results);
}

static Search new_search(GHashTable *known, const CkLogic *logic)
{
    const size_t stated = (size_t)ck_yaml_int(logic->problem_type, "TotalIndices", 0);
    const size_t indices =
        logic->rows->len ? count_indices(logic, g_array_index(logic->rows, CkLogicRow, 0).size)
                         : MIN(stated, MOST_INDICES);
    return (Search){known, ck_strings_new(), indices, .budget = MOST_SIZES};
}

/* TensileLite times all the sizes as one problem, and names that by the first. */
static bool is_grouped(const CkLogic *logic)
{
    return ck_yaml_truthy(logic->problem_type, "GroupedGemm");
}

static bool has_row_for_each_result(const CkYaml *config, const CkLogic *logic)
{
    const CkYaml *expand = ck_yaml_get(ck_yaml_get(config, "GlobalParameters"), "ExpandRanges");
    return logic->kind == CK_LOGIC_TABLE && (!expand || ck_yaml_truthy(expand, NULL));
}

GPtrArray *ck_sizes_missing(const CkYaml *config, const CkLogic *logic, const char *results,
                            const GPtrArray *earlier)
{
    g_autoptr(GHashTable) known = ck_sizes_new();
    add_rows(known, logic);
    /* The client's files are not synced, and users clear them out: they count only when new. */
    const bool knows_all = has_row_for_each_result(config, logic) ||
                           (!earlier && add_timed_sizes(known, config, results));
    if (is_grouped(logic) && g_hash_table_size(known) > 0)
        return ck_strings_new();
    Search search = new_search(known, logic);
    if (knows_all && expect_config_sizes(&search, config, logic, results))
        return search.missing;
    const CkYaml *entries = entries_of(config);
    for (size_t i = 0; logic->kind == CK_LOGIC_TABLE && i < ck_yaml_length(entries); i++)
        expect_exact(&search, ck_yaml_at(entries, i), logic);
    for (guint i = 0; earlier && i < earlier->len; i++)
        expect(&search, g_strdup(earlier->pdata[i]));
    return search.missing;
}

void ck_sizes_add_results(GHashTable *sizes, const CkYaml *config, const CkLogic *logic,
                          const char *results, const GPtrArray *missing)
{
    add_rows(sizes, logic);
    if (has_row_for_each_result(config, logic) && !is_grouped(logic))
        return;
    g_autoptr(GHashTable) excluded = ck_sizes_new();
    for (guint i = 0; i < missing->len; i++)
        g_hash_table_add(excluded, g_strdup(missing->pdata[i]));
    Search search = new_search(excluded, logic);
    g_autoptr(GPtrArray) others = search.missing;
    expect_config_sizes(&search, config, logic, results);
    for (guint i = 0; i < others->len; i++)
        g_hash_table_add(sizes, g_strdup(others->pdata[i]));
}
