#include "profile/metrics/definitions.h"

#include "base/file.h"
#include "base/path.h"
#include "format/yaml.h"

#include <stdlib.h>

enum {
    IDS_PER_BLOCK = 100,
};

typedef enum {
    COLUMN_VALUE,
    COLUMN_LABEL,
    COLUMN_UNIT,
} ColumnRole;

typedef struct {
    CkMetrics *metrics;
    const CkYamlDoc *doc;
    CkMetricTable *table;
    ColumnRole roles[CK_MAX_TABLE_COLUMNS];
    size_t columns;
    const char *token; /* what stands for the number of a repeated metric; NULL for none */
} TableReader;

static const char *text_or_empty(const CkYaml *node, const char *key)
{
    const char *text = ck_yaml_text(node, key);
    return text ? text : "";
}

static bool is_annotation(const char *key)
{
    static const char *const keys[] = {"tips", "alias", "coll_level", NULL};
    return !key || g_strv_contains(keys, key);
}

static ColumnRole role_of(const char *title)
{
    static const char *const units[] = {"Unit", "Units", NULL};
    static const char *const labels[] = {"Xfer", "Coherency", "Type", "Transaction", NULL};
    if (g_strv_contains(units, title))
        return COLUMN_UNIT;
    return g_strv_contains(labels, title) ? COLUMN_LABEL : COLUMN_VALUE;
}

static bool read_header(TableReader *reader, const CkYaml *node, GError **error)
{
    static const char *const spread_titles[CK_SPREAD_VALUES] = {"Min", "Q1", "Median", "Q3", "Max"};
    const CkYaml *header = ck_yaml_get(node, "header");
    if (!ck_yaml_is(header, CK_YAML_MAP) || ck_yaml_length(header) > CK_MAX_TABLE_COLUMNS)
        return ck_yaml_fail(error, reader->doc, node,
                            "a metric table needs a header of at most %d columns",
                            CK_MAX_TABLE_COLUMNS);
    CkMetricTable *table = reader->table;
    /* The first column holds the metric's name. */
    for (size_t i = 1; i < ck_yaml_length(header); i++) {
        const char *title = text_or_empty(ck_yaml_at(header, i), NULL);
        if (is_annotation(ck_yaml_key_at(header, i)))
            continue;
        const ColumnRole role = reader->roles[reader->columns++] = role_of(title);
        if (role != COLUMN_UNIT)
            g_ptr_array_add(role == COLUMN_VALUE ? table->value_titles : table->label_titles,
                            g_strdup(title));
    }
    table->spreads = table->value_titles->len == 1 &&
                     g_str_equal(text_or_empty(node, "cli_style"), "simple_box");
    if (table->spreads)
        g_ptr_array_set_size(table->value_titles, 0);
    for (int i = 0; table->spreads && i < CK_SPREAD_VALUES; i++)
        g_ptr_array_add(table->value_titles, g_strdup(spread_titles[i]));
    return true;
}

static char *fill_in(const TableReader *reader, const char *text, const char *number)
{
    GString *filled = g_string_new(text);
    if (reader->token && *reader->token)
        g_string_replace(filled, reader->token, number, 0);
    return g_string_free(filled, FALSE);
}

/* From 3.7 a percent of peak is only switched on or off, and the tool works it out. */
static char *value_formula(const CkYaml *cells, const char *text)
{
    const bool is_on = g_ascii_strcasecmp(text, "true") == 0;
    if (!is_on && g_ascii_strcasecmp(text, "false") != 0)
        return g_strdup(text);
    const char *value = text_or_empty(cells, ck_yaml_get(cells, "value") ? "value" : "avg");
    const char *peak = text_or_empty(cells, "peak");
    return is_on && *value && *peak ? g_strdup_printf("100 * (%s) / (%s)", value, peak)
                                    : g_strdup("");
}

/* Cells belong to columns by position, since the vendor's files spell their keys loosely. */
static void read_metric(const TableReader *reader, const char *name, const CkYaml *cells,
                        const char *number)
{
    g_autofree char *filled_name = fill_in(reader, name, number);
    CkMetric *metric = ck_metrics_add(reader->metrics, reader->table, filled_name);
    if (!metric)
        return;
    const char *level = ck_yaml_text(cells, "coll_level");
    if (g_strcmp0(level, "pmc_perf") == 0)
        level = NULL;
    const size_t count = ck_yaml_is(cells, CK_YAML_MAP) ? ck_yaml_length(cells) : 0;
    for (size_t column = 0, cell = 0; column < reader->columns; column++, cell++) {
        while (cell < count && is_annotation(ck_yaml_key_at(cells, cell)))
            cell++;
        g_autofree char *text =
            fill_in(reader, text_or_empty(ck_yaml_at(cells, cell), NULL), number);
        g_autofree char *formula = value_formula(cells, text);
        if (reader->roles[column] == COLUMN_VALUE)
            ck_metric_add_formula(reader->metrics, metric, formula, level, reader->doc->name);
        else if (reader->roles[column] == COLUMN_UNIT)
            ck_metric_set_unit(reader->metrics, metric, text);
        else
            g_ptr_array_add(metric->labels, g_steal_pointer(&text));
    }
}

static bool count_repeats(TableReader *reader, const CkYaml *range, int *repeats, GError **error)
{
    *repeats = 1;
    if (!ck_yaml_is(range, CK_YAML_MAP) || ck_yaml_length(range) == 0)
        return true;
    reader->token = ck_yaml_key_at(range, 0);
    const char *text = text_or_empty(ck_yaml_at(range, 0), NULL);
    if (*text == '$')
        text = g_hash_table_lookup(reader->metrics->variables, text + 1);
    const double count = text ? g_ascii_strtod(text, NULL) : 0;
    if (!(count >= 0 && count <= CK_MAX_METRIC_REPEATS))
        return ck_yaml_fail(error, reader->doc, range,
                            "a metric is to be repeated %g times; the limit is %d", count,
                            CK_MAX_METRIC_REPEATS);
    *repeats = (int)count;
    return true;
}

static bool read_metrics(TableReader *reader, const CkYaml *list, GError **error)
{
    const CkYaml *range = ck_yaml_get(list, "placeholder_range");
    int repeats = 0;
    if (!count_repeats(reader, range, &repeats, error))
        return false;
    for (size_t i = 0; ck_yaml_is(list, CK_YAML_MAP) && i < ck_yaml_length(list); i++) {
        const char *name = ck_yaml_key_at(list, i);
        for (int repeat = 0; name && ck_yaml_at(list, i) != range && repeat < repeats; repeat++) {
            if (reader->metrics->metric_count >= CK_MAX_METRICS)
                return ck_fail(error, CK_ERROR_LIMIT, "%s: more than %d metrics", reader->doc->name,
                               CK_MAX_METRICS);
            char number[16];
            snprintf(number, sizeof number, "%d", repeat);
            read_metric(reader, name, ck_yaml_at(list, i), number);
        }
    }
    return true;
}

static bool read_table(CkMetrics *metrics, const CkYamlDoc *doc, const CkYaml *panel,
                       const CkYaml *node, GError **error)
{
    const int64_t id = ck_yaml_int(node, "id", -1);
    if (id < 0 || id > G_MAXINT)
        return ck_yaml_fail(error, doc, node, "a metric table needs a number as its id");
    const char *title = text_or_empty(ck_yaml_text(node, "title") ? node : panel, "title");
    g_autoptr(GString) spelled = g_string_new(title);
    g_string_replace(spelled, "normUnit",
                     ck_normalization_names[metrics->normalization] + strlen("per_"), 0);
    TableReader reader = {
        .metrics = metrics,
        .doc = doc,
        .table = ck_metrics_add_table(metrics, (int)id / IDS_PER_BLOCK, (int)id % IDS_PER_BLOCK,
                                      spelled->str),
    };
    return !reader.table || (read_header(&reader, node, error) &&
                             read_metrics(&reader, ck_yaml_get(node, "metric"), error));
}

/* Files that define no block have no panel, and so add nothing. */
static bool read_file(const char *dir, const char *name, CkMetrics *metrics, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autoptr(CkYamlDoc) doc = ck_yaml_load(path, error);
    if (!doc)
        return false;
    const CkYaml *panel = ck_yaml_get(doc->root, "Panel Config");
    const CkYaml *sources = ck_yaml_get(panel, "data source");
    for (size_t i = 0; i < ck_yaml_length(sources); i++) {
        const CkYaml *table = ck_yaml_get(ck_yaml_at(sources, i), "metric_table");
        if (table && !read_table(metrics, doc, panel, table, error))
            return false;
    }
    return true;
}

static char *family_of(const char *arch)
{
    return g_strdup_printf("%.*sx", (int)strlen(arch) - 1, arch);
}

bool ck_definitions_are_for(const char *folder_name, const char *arch)
{
    g_autofree char *family = family_of(arch);
    return g_str_equal(folder_name, arch) || g_str_equal(folder_name, family);
}

char *ck_definitions_folder(const char *parent, const char *arch)
{
    g_autofree char *family = family_of(arch);
    const char *name = ck_dir_has(parent, arch) ? arch : family;
    return ck_dir_has(parent, name) ? g_build_filename(parent, name, NULL) : NULL;
}

GPtrArray *ck_definitions_list(const char *dir, GError **error)
{
    GPtrArray *names = ck_dir_list(dir, error);
    for (guint i = names ? names->len : 0; i-- > 0;)
        if (!g_str_has_suffix(names->pdata[i], ".yaml") || g_str_has_prefix(names->pdata[i], "."))
            g_ptr_array_remove_index(names, i);
    return names;
}

/* The vendor starts a file's name with its panel's id. */
static bool looks_wanted(const char *name, const CkMetrics *metrics)
{
    const int block = (int)(MIN(strtoul(name, NULL, 10), G_MAXINT) / IDS_PER_BLOCK);
    return !g_ascii_isdigit(*name) ||
           ck_blocks_include(metrics->blocks, (CkMetricId){block, CK_BLOCK_ANY, CK_BLOCK_ANY});
}

/* From 3.7 an average is a sum over a sum, in the variables too. The files carry no version. */
static bool averages_by_sums(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, "0200_system_speed_of_light.yaml", NULL);
    g_autofree char *text = ck_file_read(path, CK_MIB, NULL, NULL);
    return text && strstr(text, "SUM(End_Timestamp");
}

bool ck_definitions_load(const char *dir, CkMetrics *metrics, GError **error)
{
    if (averages_by_sums(dir))
        ck_variables_average_by_sums(metrics->variables);
    g_autoptr(GPtrArray) names = ck_definitions_list(dir, error);
    if (!names)
        return false;
    /* Only ids count, but going by names first spares reading most of the files. */
    for (guint i = 0; i < names->len; i++)
        if (looks_wanted(names->pdata[i], metrics) &&
            !read_file(dir, names->pdata[i], metrics, error))
            return false;
    for (guint i = 0; i < names->len && ck_metrics_find_undefined(metrics); i++)
        if (!looks_wanted(names->pdata[i], metrics) &&
            !read_file(dir, names->pdata[i], metrics, error))
            return false;
    return true;
}

/* The files carry no version. 3.2 changed the default, and in that release dropped $hbm_bw. */
CkNormalization ck_definitions_normalization(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, "0200_system-speed-of-light.yaml", NULL);
    g_autofree char *text = ck_file_read(path, CK_MIB, NULL, NULL);
    return text && strstr(text, "$hbm_bw") ? CK_PER_WAVE : CK_PER_KERNEL;
}
