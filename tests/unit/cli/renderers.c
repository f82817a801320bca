#include "base/file.h"
#include "cli/csv.h"
#include "cli/html.h"
#include "cli/markdown.h"
#include "cli/report_file.h"
#include "cli/treemap.h"

#include <math.h>
#include <unistd.h>

#define MARKUP "<img src=x>\"'&|`\033[31m\n\xff"

static char *render(void (*write_report)(const CkReport *, FILE *), const CkReport *report)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    write_report(report, stream);
    fclose(stream);
    return text;
}

static guint occurrences(const char *text, const char *part)
{
    guint count = 0;
    for (text = strstr(text, part); text; text = strstr(text + 1, part))
        count++;
    return count;
}

static CkTable *add_table(CkReport *report, CkChart chart)
{
    CkTable *table = ck_report_table(report);
    table->chart = chart;
    ck_table_column(table, "Kernel", CK_COLUMN_NAME);
    ck_table_column(table, "Before", CK_COLUMN_BAR);
    ck_table_column(table, "After", CK_COLUMN_BAR);
    return table;
}

static void add_row(CkTable *table, const char *name, const char *full, double before, double after)
{
    ck_table_text(table, name)->detail = g_strdup(full);
    ck_table_number(table, before,
                    isnan(before) ? g_strdup("-") : g_strdup_printf("%.1f s", before));
    ck_table_number(table, after, g_strdup_printf("%.1f s", after));
}

static void test_markdown(void)
{
    g_autoptr(CkReport) report = ck_report_new("gemm_fp16 <b>");
    ck_report_heading(report, "_all_ *kernels*");
    ck_report_text(report, CK_TONE_PLAIN, "    1. [a](b)");
    ck_report_text(report, CK_TONE_PLAIN, "1.5 s\n# x");
    CkTable *table = add_table(report, CK_CHART_NONE);
    add_row(table, "add<int>", NULL, 1, 2);
    add_row(table, "operator|<`\\>", NULL, 3, 4);
    g_autofree char *text = render(ck_report_write_markdown, report);
    g_assert_cmpstr(text, ==,
                    "# gemm_fp16 \\<b\\>\n\n## \\_all\\_ \\*kernels\\*\n\n1\\. \\[a\\](b)\n\n"
                    "1.5 s\uFFFD\\# x\n\n"
                    "| Kernel | Before | After |\n|---|--:|--:|\n| `add<int>` | 1.0 s | 2.0 s |\n"
                    "| operator\\|\\<\\`\\\\\\> | 3.0 s | 4.0 s |\n");
}

static void test_markdown_makes_no_links(void)
{
    g_autoptr(CkReport) report = ck_report_new("by @team");
    ck_report_text(report, CK_TONE_PLAIN, "see https://a.example/x_, WWW.a.example or #12, not #a");
    add_row(add_table(report, CK_CHART_NONE), "a|me@a.example`@b", NULL, 1, 2);
    g_autofree char *text = render(ck_report_write_markdown, report);
    g_assert_cmpstr(text, ==,
                    "# by `@team`\n\n"
                    "see `https://a.example/x_,` `WWW.a.example` or `#12,` not \\#a\n\n"
                    "| Kernel | Before | After |\n|---|--:|--:|\n"
                    "| a\\|`me@a.example`\\``@b` | 1.0 s | 2.0 s |\n");
}

static void write_first_table(const CkReport *report, FILE *stream)
{
    ck_table_write_csv(g_array_index(report->blocks, CkBlock, 0).table, stream);
}

static void test_csv(void)
{
    g_autoptr(CkReport) report = ck_report_new(NULL);
    CkTable *table = add_table(report, CK_CHART_NONE);
    add_row(table, "add", "add<int, \"x\">", 0.1, 1.0 / 3);
    add_row(table, "=SUM(A1)", NULL, -2, 123456789012345);
    add_row(table, " -1+A1", NULL, NAN, INFINITY);
    add_row(table, "@a;b\nc", NULL, 0, 0);
    g_autofree char *text = render(write_first_table, report);
    g_assert_cmpstr(text, ==,
                    "Kernel,Before,After\n\"add<int, \"\"x\"\">\",0.1,0.33333333333333331\n"
                    "'=SUM(A1),-2,123456789012345\n' -1+A1,-,\n\"'@a;b\uFFFDc\",0,0\n");
}

static void test_html_keeps_names_as_text(void)
{
    g_autoptr(CkReport) report = ck_report_new(MARKUP);
    ck_table_fact(ck_report_facts(report), MARKUP, MARKUP);
    for (CkChart chart = CK_CHART_NONE; chart <= CK_CHART_TREEMAP; chart++) {
        ck_report_heading(report, MARKUP);
        ck_report_text(report, CK_TONE_BAD, MARKUP);
        CkTable *table = ck_report_table(report);
        table->chart = chart;
        for (CkColumnKind kind = CK_COLUMN_TEXT; kind <= CK_COLUMN_BAR; kind++)
            ck_table_column(table, MARKUP, kind);
        for (guint i = 0; i < table->columns->len; i++)
            ck_table_number(table, 1, g_strdup(MARKUP))->detail = g_strdup(MARKUP);
    }
    g_autofree char *page = render(ck_report_write_html, report);
    g_assert_true(g_utf8_validate(page, -1, NULL));
    g_assert_cmpuint(occurrences(page, "<figure>"), ==, 3);
    g_assert_cmpuint(occurrences(page, "src=x"), >, 50);
    g_assert_cmpuint(occurrences(page, "src=x"), ==, occurrences(page, "&lt;img src=x&gt;&quot;"));
    g_assert_null(strchr(page, '\033'));
    g_assert_null(strstr(page, "http"));
}

static char *chart_page(CkChart chart)
{
    g_autoptr(CkReport) report = ck_report_new(NULL);
    CkTable *table = add_table(report, chart);
    add_row(table, "a", "a<int>", 1, 4);
    add_row(table, "b", NULL, 3, NAN);
    add_row(table, "c", NULL, -1, INFINITY);
    return render(ck_report_write_html, report);
}

static void test_chart_scales(void)
{
    g_autofree char *bars = chart_page(CK_CHART_BARS);
    g_assert_nonnull(strstr(bars, "width:25.00%\" title=\"a&lt;int&gt;&#10;Before: 1.0 s\""));
    g_assert_nonnull(strstr(bars, "width:100.00%\" title=\"a&lt;int&gt;&#10;After: 4.0 s\""));
    g_assert_cmpuint(occurrences(bars, "width:0.00%"), ==, 3);

    g_autofree char *stacked = chart_page(CK_CHART_STACKED);
    g_assert_nonnull(strstr(stacked, "width:80.00%\" title=\"a&lt;int&gt;&#10;After"));
    g_assert_nonnull(strstr(stacked, "width:60.00%\" title=\"b&#10;Before"));

    g_autofree char *map = chart_page(CK_CHART_TREEMAP);
    g_assert_cmpuint(occurrences(map, "class=\"tile"), ==, 2);
    g_assert_nonnull(strstr(map, "width:75.000%;height:100.000%\" title=\"b&#10;"));
}

static void test_chart_sizes(void)
{
    g_autoptr(CkReport) report = ck_report_new(NULL);
    CkTable *bars = add_table(report, CK_CHART_BARS);
    CkTable *map = add_table(report, CK_CHART_TREEMAP);
    g_autofree char *empty = render(ck_report_write_html, report);
    g_assert_null(strstr(empty, "<figure>"));
    for (int i = 1; i <= 230; i++) {
        add_row(bars, "k", NULL, i, i);
        add_row(map, "k", NULL, i, i);
    }
    g_autofree char *page = render(ck_report_write_html, report);
    g_assert_nonnull(strstr(page, "The first 25 of 230 rows."));
    g_assert_nonnull(strstr(page, "<b>30 more</b>"));
    g_assert_cmpuint(occurrences(page, "<td class=\"name\""), ==, 460);
}

static double overlap(double start, double length, double other_start, double other_length)
{
    return fmax(fmin(start + length, other_start + other_length) - fmax(start, other_start), 0);
}

static void test_treemap_tiles_the_area(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t count = 1; count <= 60; count++) {
        double sizes[60];
        double total = 0;
        for (size_t i = 0; i < count; i++)
            total += sizes[i] = i ? sizes[i - 1] * g_rand_double_range(random, 0.7, 1) : 1000;
        CkRectangle tiles[60];
        ck_treemap_lay_out((CkRectangle){0, 0, 12, 5}, sizes, count, tiles);
        for (const CkRectangle *a = tiles; a < tiles + count; a++) {
            const double inside = overlap(a->x, a->width, 0, 12) * overlap(a->y, a->height, 0, 5);
            g_assert_cmpfloat_with_epsilon(inside, sizes[a - tiles] / total * 60, 1e-9);
            g_assert_cmpfloat(fmax(a->width / a->height, a->height / a->width), <, 4);
            for (const CkRectangle *b = tiles; b < a; b++)
                g_assert_cmpfloat(overlap(a->x, a->width, b->x, b->width) *
                                      overlap(a->y, a->height, b->y, b->height),
                                  <, 1e-9);
        }
    }
}

static void test_saving(void)
{
    g_autoptr(CkReport) report = ck_report_new("Title");
    g_autofree char *path = NULL;
    close(g_file_open_tmp("ck-page-XXXXXX", &path, NULL));
    g_assert_true(ck_report_save(report, ck_report_write_html, path, NULL));
    g_autofree char *saved = ck_file_read(path, CK_MIB, NULL, NULL);
    g_autofree char *page = render(ck_report_write_html, report);
    g_assert_cmpstr(saved, ==, page);
    unlink(path);

    g_autoptr(GError) error = NULL;
    g_assert_false(
        ck_report_save(report, ck_report_write_markdown, "/no/such/folder/r.md", &error));
    g_assert_nonnull(strstr(error->message, "/no/such/folder/r.md"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/renderers/markdown", test_markdown);
    g_test_add_func("/renderers/markdown-makes-no-links", test_markdown_makes_no_links);
    g_test_add_func("/renderers/csv", test_csv);
    g_test_add_func("/renderers/html-keeps-names-as-text", test_html_keeps_names_as_text);
    g_test_add_func("/renderers/chart-scales", test_chart_scales);
    g_test_add_func("/renderers/chart-sizes", test_chart_sizes);
    g_test_add_func("/renderers/treemap-tiles-the-area", test_treemap_tiles_the_area);
    g_test_add_func("/renderers/saving", test_saving);
    return g_test_run();
}
