#include "cli/html.h"

#include "base/text.h"
#include "cli/html_parts.h"

#include <math.h>

enum {
    LONG_TEXT = 40, /* longer text may break inside a word */
    FEWEST_LINKED_HEADINGS = 4,
};

static const char *const tone_classes[] = {
    [CK_TONE_PLAIN] = "",  [CK_TONE_GOOD] = "good",   [CK_TONE_WARN] = "warn",
    [CK_TONE_BAD] = "bad", [CK_TONE_FAINT] = "faint",
};

static void put_facts(FILE *stream, const CkTable *table)
{
    fputs("<dl>\n", stream);
    for (guint row = 0; row < ck_table_rows(table); row++) {
        const CkCell *value = ck_table_cell(table, row, 1);
        ck_html_wrap(stream, "<div><dt>", ck_table_cell(table, row, 0)->text, "</dt>");
        fprintf(stream, "<dd class=\"%s\"", tone_classes[value->tone]);
        if (value->detail)
            ck_html_wrap(stream, " title=\"", value->detail, "\"");
        ck_html_wrap(stream, ">", value->text, "</dd></div>\n");
    }
    fputs("</dl>\n", stream);
}

/* A positive `largest` asks for a bar. */
static void put_cell(FILE *stream, const CkColumn *column, const CkCell *cell, double largest)
{
    const bool is_name = column->kind == CK_COLUMN_NAME;
    const char *kind = is_name                          ? "name"
                       : ck_column_is_numeric(column)   ? "number"
                       : strlen(cell->text) > LONG_TEXT ? "long"
                                                        : "text";
    fprintf(stream, "<td class=\"%s%s%s\"%s", kind, cell->tone ? " " : "", tone_classes[cell->tone],
            is_name ? " tabindex=\"-1\"" : "");
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (isfinite(cell->value))
        fprintf(stream, " data-v=\"%s\"", ck_format_exact(digits, cell->value));
    if (cell->detail || is_name)
        ck_html_wrap(stream, " title=\"", ck_cell_full_text(cell), "\"");
    ck_html_wrap(stream, ">", cell->text, "");
    if (largest > 0)
        fprintf(stream, "<i class=\"meter\" style=\"--w:%.1f%%\"></i>",
                ck_html_percent(cell->value, largest));
    fputs("</td>", stream);
}

static void put_header(FILE *stream, const CkTable *table)
{
    fputs("<thead><tr>", stream);
    for (guint i = 0; i < table->columns->len; i++) {
        const CkColumn *column = ck_table_column_at(table, i);
        ck_html_wrap(stream, ck_column_is_numeric(column) ? "<th class=\"number\">" : "<th>",
                     column->title, "</th>");
    }
    fputs("</tr></thead>", stream);
}

static void put_rows(FILE *stream, const CkTable *table, bool with_bars)
{
    const guint columns = table->columns->len;
    g_autofree double *largest = g_new0(double, columns);
    for (guint i = 0; i < columns; i++)
        if (with_bars && ck_table_column_at(table, i)->kind == CK_COLUMN_BAR)
            largest[i] = ck_table_largest(table, i);

    fputs("<div class=\"rows\"><table>", stream);
    if (ck_table_has_header(table))
        put_header(stream, table);
    fputs("<tbody>\n", stream);
    for (guint row = 0; row < ck_table_rows(table); row++) {
        fputs("<tr>", stream);
        for (guint i = 0; i < columns; i++)
            put_cell(stream, ck_table_column_at(table, i), ck_table_cell(table, row, i),
                     largest[i]);
        fputs("</tr>\n", stream);
    }
    fputs("</tbody></table></div>\n", stream);
}

static bool is_facts(const CkTable *table)
{
    return !ck_table_has_header(table) && table->columns->len == 2 &&
           ck_table_column_at(table, 0)->kind == CK_COLUMN_TEXT &&
           ck_table_column_at(table, 1)->kind == CK_COLUMN_TEXT;
}

static void put_code(FILE *stream, const CkTable *table)
{
    fprintf(stream, "<details%s><summary>%u lines</summary><pre class=\"rows\">",
            table->folded ? "" : " open", ck_table_rows(table));
    for (guint row = 0; row < ck_table_rows(table); row++) {
        const CkCell *line = ck_table_cell(table, row, 0);
        if (line->tone)
            fprintf(stream, "<span class=\"%s\">", tone_classes[line->tone]);
        ck_html_wrap(stream, "", line->text, line->tone ? "</span>\n" : "\n");
    }
    fputs("</pre></details>\n", stream);
}

static void put_table(FILE *stream, const CkTable *table)
{
    if (ck_table_column_at(table, 0)->kind == CK_COLUMN_CODE) {
        put_code(stream, table);
        return;
    }
    const bool charted = ck_html_chart(stream, table);
    const bool with_bars = !charted || table->chart == CK_CHART_TREEMAP;
    if (table->folded)
        fputs("<details><summary>Show the table</summary>\n", stream);
    if (is_facts(table))
        put_facts(stream, table);
    else
        put_rows(stream, table, with_bars);
    if (table->folded)
        fputs("</details>\n", stream);
}

static void put_contents(FILE *stream, const GArray *blocks)
{
    guint headings = 0;
    for (guint i = 0; i < blocks->len; i++)
        headings += g_array_index(blocks, CkBlock, i).kind == CK_BLOCK_HEADING;
    if (headings < FEWEST_LINKED_HEADINGS)
        return;
    fputs("<nav>\n", stream);
    for (guint i = 0; i < blocks->len; i++) {
        const CkBlock *block = &g_array_index(blocks, CkBlock, i);
        if (block->kind == CK_BLOCK_HEADING) {
            fprintf(stream, "<a href=\"#s%u\"", i);
            ck_html_wrap(stream, ">", block->text, "</a>\n");
        }
    }
    fputs("</nav>\n", stream);
}

void ck_report_write_html(const CkReport *report, FILE *stream)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n" CK_HTML_SIGNATURE
          "\n<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n",
          stream);
    ck_html_wrap(stream, "<title>", report->title ? report->title : "ck report", "</title>\n");
    fprintf(stream, "<style>\n%s</style></head>\n<body>\n", ck_html_style);
    if (report->title)
        ck_html_wrap(stream, "<h1>", report->title, "</h1>\n");
    put_contents(stream, report->blocks);
    for (guint i = 0; i < report->blocks->len; i++) {
        const CkBlock *block = &g_array_index(report->blocks, CkBlock, i);
        if (block->table) {
            put_table(stream, block->table);
        } else if (block->kind == CK_BLOCK_HEADING) {
            fprintf(stream, "<h2 id=\"s%u\"", i);
            ck_html_wrap(stream, ">", block->text, "</h2>\n");
        } else {
            fprintf(stream, "<p class=\"%s\"", tone_classes[block->tone]);
            ck_html_wrap(stream, ">", block->text, "</p>\n");
        }
    }
    fprintf(stream, "<script>\n%s</script></body></html>\n", ck_html_script);
}
