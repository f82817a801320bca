/* Charts are boxes placed by CSS, so the browser cuts names to the room they have. */
#include "cli/html_parts.h"
#include "cli/treemap.h"

#include <math.h>

enum {
    MOST_BARS = 25,
    MOST_TILES = 200,
    MAP_WIDTH = 12, /* as in the style sheet */
    MAP_HEIGHT = 5,
};

typedef struct {
    FILE *stream;
    const CkTable *table;
    guint label_column;
    const guint *series; /* the BAR columns */
    guint series_count;
} Chart;

typedef struct {
    guint row; /* G_MAXUINT for the tile that stands for all the smallest */
    double size;
    guint group;
    CkRectangle place;
} Tile;

static const CkCell *cell_of(const Chart *chart, guint row, guint series)
{
    return ck_table_cell(chart->table, row, chart->series[series]);
}

static double size_of(const Chart *chart, guint row, guint series)
{
    const double value = cell_of(chart, row, series)->value;
    return isfinite(value) && value > 0 ? value : 0;
}

static const CkCell *label_of(const Chart *chart, guint row)
{
    return ck_table_cell(chart->table, row, chart->label_column);
}

static void put_legend(FILE *stream, const GPtrArray *names)
{
    if (names->len < 2)
        return;
    fputs("<div class=\"legend\">", stream);
    for (guint i = 0; i < names->len; i++) {
        fprintf(stream, "<span class=\"c%u\"", i % CK_HTML_COLOURS);
        ck_html_wrap(stream, ">", names->pdata[i], "</span>");
    }
    fputs("</div>\n", stream);
}

/* Ends an opening tag with a tooltip: the row's full name, and its value in this series. */
static void put_tooltip(const Chart *chart, guint row, guint series)
{
    const char *title = ck_table_column_at(chart->table, chart->series[series])->title;
    ck_html_wrap(chart->stream, " title=\"", ck_cell_full_text(label_of(chart, row)), "&#10;");
    ck_html_wrap(chart->stream, "", title, *title ? ": " : "");
    ck_html_wrap(chart->stream, "", cell_of(chart, row, series)->text, "\">");
}

static void put_bar(const Chart *chart, guint row, guint series, double scale)
{
    const bool stacked = chart->table->chart == CK_CHART_STACKED;
    fprintf(chart->stream, "%s<i class=\"c%u\" style=\"width:%.2f%%\"",
            stacked ? "" : "<div class=\"bar\">", series % CK_HTML_COLOURS,
            ck_html_percent(size_of(chart, row, series), scale));
    put_tooltip(chart, row, series);
    ck_html_wrap(chart->stream, stacked ? "<span>" : "</i>", cell_of(chart, row, series)->text,
                 stacked ? "</span></i>" : "</div>");
}

static double longest_bar(const Chart *chart, guint rows)
{
    double longest = 0;
    for (guint row = 0; row < rows; row++) {
        double length = 0;
        for (guint i = 0; i < chart->series_count; i++) {
            length =
                size_of(chart, row, i) + (chart->table->chart == CK_CHART_STACKED ? length : 0);
            longest = fmax(longest, length);
        }
    }
    return longest;
}

static void put_series_legend(const Chart *chart)
{
    g_autoptr(GPtrArray) titles = g_ptr_array_new();
    for (guint i = 0; i < chart->series_count; i++)
        g_ptr_array_add(titles, ck_table_column_at(chart->table, chart->series[i])->title);
    put_legend(chart->stream, titles);
}

static void put_bars(const Chart *chart)
{
    FILE *stream = chart->stream;
    put_series_legend(chart);
    const guint rows = MIN(ck_table_rows(chart->table), MOST_BARS);
    const double scale = longest_bar(chart, rows);
    fputs("<div class=\"bars\">\n", stream);
    for (guint row = 0; row < rows; row++) {
        const CkCell *label = label_of(chart, row);
        ck_html_wrap(stream, "<div class=\"label\" title=\"", ck_cell_full_text(label), "\">");
        ck_html_wrap(stream, "", label->text, "</div>");
        fputs(chart->table->chart == CK_CHART_STACKED ? "<div class=\"stack\">" : "<div>", stream);
        for (guint i = 0; i < chart->series_count; i++)
            put_bar(chart, row, i, scale);
        fputs("</div>\n", stream);
    }
    fputs("</div>", stream);
    if (rows < ck_table_rows(chart->table))
        fprintf(stream, "<figcaption>The first %u of %u rows.</figcaption>", rows,
                ck_table_rows(chart->table));
}

static int larger_first(gconstpointer a, gconstpointer b)
{
    const double first = ((const Tile *)a)->size;
    const double second = ((const Tile *)b)->size;
    return (first < second) - (first > second);
}

/* The row's place in `groups`, the colour column's distinct texts, which grows to hold it. */
static guint group_of(const CkTable *table, guint row, GPtrArray *groups)
{
    if (!table->colour_column)
        return 0;
    char *text = ck_table_cell(table, row, table->colour_column)->text;
    guint index = 0;
    if (g_ptr_array_find_with_equal_func(groups, text, g_str_equal, &index))
        return index;
    g_ptr_array_add(groups, text);
    return groups->len - 1;
}

static int by_group(gconstpointer a, gconstpointer b)
{
    const guint first = ((const Tile *)a)->group;
    const guint second = ((const Tile *)b)->group;
    return (first > second) - (first < second);
}

/* Group after group, and in each the largest first. `*hidden` rows share the last tile. */
static GArray *collect_tiles(const Chart *chart, GPtrArray *groups, guint *hidden)
{
    GArray *tiles = g_array_new(FALSE, FALSE, sizeof(Tile));
    for (guint row = 0; row < ck_table_rows(chart->table); row++) {
        const Tile tile = {row, size_of(chart, row, 0),
                           .group = group_of(chart->table, row, groups)};
        if (tile.size > 0)
            g_array_append_val(tiles, tile);
    }
    g_array_sort(tiles, larger_first);
    Tile rest = {.row = G_MAXUINT, .group = G_MAXUINT};
    for (guint i = MOST_TILES; i < tiles->len; i++)
        rest.size += g_array_index(tiles, Tile, i).size;
    *hidden = tiles->len - MIN(tiles->len, MOST_TILES);
    g_array_set_size(tiles, tiles->len - *hidden);
    g_array_sort(tiles, by_group);
    return g_array_append_vals(tiles, &rest, *hidden ? 1 : 0);
}

/* Divides the map among the groups, and then each group's area among its tiles. */
static void place_tiles(Tile *tiles, guint count)
{
    double sizes[MOST_TILES + 1];
    double group_sizes[MOST_TILES + 1] = {0};
    guint starts[MOST_TILES + 2];
    guint groups = 0;
    for (guint i = 0; i < count; i++) {
        if (i == 0 || tiles[i].group != tiles[i - 1].group)
            starts[groups++] = i;
        sizes[i] = tiles[i].size;
        group_sizes[groups - 1] += sizes[i];
    }
    starts[groups] = count;

    CkRectangle areas[MOST_TILES + 1];
    CkRectangle places[MOST_TILES + 1];
    ck_treemap_lay_out((CkRectangle){0, 0, MAP_WIDTH, MAP_HEIGHT}, group_sizes, groups, areas);
    for (guint i = 0; i < groups; i++)
        ck_treemap_lay_out(areas[i], sizes + starts[i], starts[i + 1] - starts[i],
                           places + starts[i]);
    for (guint i = 0; i < count; i++)
        tiles[i].place = places[i];
}

static void open_tile(FILE *stream, const CkRectangle *place, const char *colour)
{
    fprintf(stream,
            "<div class=\"tile %s\" style=\"left:%.3f%%;top:%.3f%%;width:%.3f%%;height:%.3f%%\"",
            colour, ck_html_percent(place->x, MAP_WIDTH), ck_html_percent(place->y, MAP_HEIGHT),
            ck_html_percent(place->width, MAP_WIDTH), ck_html_percent(place->height, MAP_HEIGHT));
}

static void put_treemap(const Chart *chart)
{
    FILE *stream = chart->stream;
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    guint hidden = 0;
    g_autoptr(GArray) tiles = collect_tiles(chart, groups, &hidden);
    place_tiles(&g_array_index(tiles, Tile, 0), tiles->len);
    put_legend(stream, groups);

    fputs("<div class=\"map\">\n", stream);
    for (guint i = 0; i < tiles->len; i++) {
        const Tile *tile = &g_array_index(tiles, Tile, i);
        if (tile->row == G_MAXUINT) {
            open_tile(stream, &tile->place, "rest");
            fprintf(stream, "><b>%u more</b></div>\n", hidden);
            continue;
        }
        g_autofree char *colour =
            g_strdup_printf("c%u", (groups->len ? tile->group : i) % CK_HTML_COLOURS);
        open_tile(stream, &tile->place, colour);
        put_tooltip(chart, tile->row, 0);
        ck_html_wrap(stream, "<b>", label_of(chart, tile->row)->text, "</b>");
        ck_html_wrap(stream, "<span>", cell_of(chart, tile->row, 0)->text, "</span></div>\n");
    }
    fputs("</div>", stream);
}

/* The scale runs from the least value to the greatest, since it is the spread that matters. */
static void put_points(const Chart *chart)
{
    FILE *stream = chart->stream;
    const guint rows = ck_table_rows(chart->table);
    const CkCell *least = NULL;
    const CkCell *greatest = NULL;
    for (guint i = 0; i < rows * chart->series_count; i++) {
        const CkCell *cell = cell_of(chart, i % rows, i / rows);
        if (isfinite(cell->value) && (!least || cell->value < least->value))
            least = cell;
        if (isfinite(cell->value) && (!greatest || cell->value > greatest->value))
            greatest = cell;
    }
    if (!least || !greatest)
        return;
    put_series_legend(chart);
    ck_html_wrap(stream, "<div class=\"plot\"><div class=\"axis\"><span>", greatest->text,
                 "</span>");
    ck_html_wrap(stream, "<span>", least->text, "</span></div><div class=\"points\">\n");
    for (guint i = 0; i < rows * chart->series_count; i++) {
        const double value = cell_of(chart, i % rows, i / rows)->value;
        if (!isfinite(value))
            continue;
        fprintf(stream, "<i class=\"c%u\" style=\"left:%.2f%%;bottom:%.2f%%\"",
                i / rows % CK_HTML_COLOURS, ck_html_percent(i % rows + 0.5, rows),
                ck_html_percent(value - least->value, greatest->value - least->value));
        put_tooltip(chart, i % rows, i / rows);
        fputs("</i>\n", stream);
    }
    ck_html_wrap(stream, "</div></div><figcaption>",
                 ck_table_column_at(chart->table, chart->label_column)->title, "");
    fprintf(stream, " 1 to %u, from left to right.</figcaption>", rows);
}

bool ck_html_chart(FILE *stream, const CkTable *table)
{
    const guint columns = table->columns->len;
    g_autofree guint *series = g_new0(guint, columns);
    Chart chart = {stream, table, columns, series, 0};
    for (guint i = 0; i < columns; i++) {
        const CkColumn *column = ck_table_column_at(table, i);
        if (column->kind == CK_COLUMN_BAR)
            series[chart.series_count++] = i;
        else if (!ck_column_is_numeric(column))
            chart.label_column = MIN(chart.label_column, i);
    }
    if (table->chart == CK_CHART_NONE || chart.label_column == columns ||
        longest_bar(&chart, ck_table_rows(table)) == 0)
        return false;

    fputs("<figure>", stream);
    if (table->chart == CK_CHART_TREEMAP)
        put_treemap(&chart);
    else if (table->chart == CK_CHART_POINTS)
        put_points(&chart);
    else
        put_bars(&chart);
    fputs("</figure>\n", stream);
    return true;
}
