#include "cmd/kernel/report.h"

#include "base/text.h"
#include "kernel/listing.h"
#include "names/kernel_name.h"

#include <math.h>

/* Terminal columns that each part of a row usually takes. */
enum {
    WIDTH_OF_FIGURES = 86,
    WIDTH_OF_FILES = 22,
    WIDTH_OF_CHANGES = 28,
};

static const struct {
    const char *title;
    CkKernelFigure figure;
    bool is_cost;
    CkTone tone_unless_zero;
} figure_columns[] = {
    {"VGPR", CK_KERNEL_VGPRS, true, CK_TONE_PLAIN},
    {"AGPR", CK_KERNEL_AGPRS, true, CK_TONE_PLAIN},
    {"SGPR", CK_KERNEL_SGPRS, true, CK_TONE_PLAIN},
    {"V spill", CK_KERNEL_VGPR_SPILLS, true, CK_TONE_BAD},
    {"S spill", CK_KERNEL_SGPR_SPILLS, true, CK_TONE_BAD},
    {"Scratch", CK_KERNEL_SCRATCH_BYTES, true, CK_TONE_WARN},
    {"LDS", CK_KERNEL_LDS_BYTES, true, CK_TONE_PLAIN},
    {"Group", CK_KERNEL_WORKGROUP_SIZE, false, CK_TONE_PLAIN},
};

static const char *const change_words[] = {[CK_KERNEL_SAME] = "unchanged",
                                           [CK_KERNEL_CHANGED] = "changed",
                                           [CK_KERNEL_ADDED] = "added",
                                           [CK_KERNEL_REMOVED] = "removed"};

static const char *const limit_words[] = {
    [CK_LIMIT_NONE] = "",           [CK_LIMIT_VGPRS] = "VGPR",
    [CK_LIMIT_SGPRS] = "SGPR",      [CK_LIMIT_LDS] = "LDS",
    [CK_LIMIT_WORKGROUP] = "group", [CK_LIMIT_WAVES_PER_EU] = "waves_per_eu",
};

/* A row's kernel as it was; the kernel itself when there is nothing to compare it with. */
static const CkKernel *earlier(const CkKernelRow *row)
{
    return row->before ? row->before : row->now;
}

static const char *open_end(const CkKernel *kernel, CkKernelFigure figure)
{
    return figure == CK_KERNEL_SCRATCH_BYTES && kernel->dynamic_stack ? "+" : "";
}

static void add_figure(CkTable *table, const CkKernelRow *row, size_t column)
{
    const CkKernelFigure figure = figure_columns[column].figure;
    const unsigned now = ck_row_kernel(row)->figures[figure];
    const unsigned before = earlier(row)->figures[figure];
    const char *now_end = open_end(ck_row_kernel(row), figure);
    const char *before_end = open_end(earlier(row), figure);
    if (now == before && *now_end == *before_end) {
        CkCell *cell = ck_table_number(table, now, g_strdup_printf("%u%s", now, now_end));
        cell->tone = now || *now_end ? figure_columns[column].tone_unless_zero : CK_TONE_FAINT;
        return;
    }
    CkCell *cell = ck_table_number(
        table, now, g_strdup_printf("%u%s → %u%s", before, before_end, now, now_end));
    if (figure_columns[column].is_cost)
        cell->tone = now > before || *now_end > *before_end ? CK_TONE_BAD : CK_TONE_GOOD;
}

static void add_occupancy(CkTable *table, const CkKernelRow *row)
{
    const CkOccupancy now = ck_row_kernel(row)->occupancy;
    const unsigned before = earlier(row)->occupancy.waves;
    if (now.waves == 0)
        ck_table_number(table, NAN, g_strdup("?"));
    else if (before == now.waves || before == 0)
        ck_table_number(table, now.waves, g_strdup_printf("%u/%u", now.waves, now.max_waves));
    else
        ck_table_number(table, now.waves,
                        g_strdup_printf("%u → %u/%u", before, now.waves, now.max_waves))
            ->tone = now.waves < before ? CK_TONE_BAD : CK_TONE_GOOD;
    ck_table_text(table, limit_words[now.limit]);
}

static void add_name(CkTable *table, const CkKernel *kernel, CkKernelsView view)
{
    g_autofree char *full =
        view.full_names || view.with_details ? ck_name_full(kernel->symbol) : NULL;
    CkCell *cell = ck_table_text(table, view.full_names ? full : kernel->name);
    if (!view.full_names)
        cell->detail = g_steal_pointer(&full);
}

static bool has_several_files(const GArray *rows)
{
    const char *first = NULL;
    for (guint i = 0; i < rows->len; i++) {
        const CkKernel *kernel = g_array_index(rows, CkKernelRow, i).now;
        if (kernel && first && kernel->file != first)
            return true;
        first = kernel ? kernel->file : first;
    }
    return false;
}

/* Which columns the table has, and where. */
typedef struct {
    bool has_figure[G_N_ELEMENTS(figure_columns)];
    bool has_files;
    bool names_last;
} Columns;

static bool is_all_zero(const GArray *rows, CkKernelFigure figure)
{
    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        if (ck_row_kernel(row)->figures[figure] || earlier(row)->figures[figure] ||
            *open_end(ck_row_kernel(row), figure) || *open_end(earlier(row), figure))
            return false;
    }
    return true;
}

static size_t widest_name(const GArray *rows)
{
    size_t widest = 0;
    for (guint i = 0; i < rows->len; i++) {
        const size_t width =
            ck_text_width(ck_row_kernel(&g_array_index(rows, CkKernelRow, i))->name);
        widest = MAX(widest, width);
    }
    return widest;
}

/* Cutting names to fit a terminal could make two alike. So columns of zeros give way first, and
 * then the names move to the end, where they may wrap. */
static Columns choose_columns(const GArray *rows, CkKernelsView view)
{
    Columns columns = {.has_files = has_several_files(rows)};
    size_t needed = view.width == 0 ? 0
                                    : widest_name(rows) + WIDTH_OF_FIGURES +
                                          (columns.has_files ? WIDTH_OF_FILES : 0) +
                                          (view.compared ? WIDTH_OF_CHANGES : 0);
    const bool cramped = needed > view.width;
    for (size_t i = 0; i < G_N_ELEMENTS(figure_columns); i++) {
        columns.has_figure[i] = !cramped || !is_all_zero(rows, figure_columns[i].figure);
        if (!columns.has_figure[i])
            needed -= strlen(figure_columns[i].title) + strlen("  ");
    }
    columns.names_last = view.full_names || needed > view.width;
    return columns;
}

static void add_header(CkTable *table, const Columns *columns, CkKernelsView view)
{
    if (!columns->names_last)
        ck_table_column(table, "Kernel", CK_COLUMN_TEXT);
    ck_table_column(table, "Target", CK_COLUMN_TEXT);
    if (view.compared)
        ck_table_column(table, "Change", CK_COLUMN_TEXT);
    for (size_t i = 0; i < G_N_ELEMENTS(figure_columns); i++)
        if (columns->has_figure[i])
            ck_table_column(table, figure_columns[i].title, CK_COLUMN_NUMBER);
    ck_table_column(table, "Occupancy", CK_COLUMN_NUMBER);
    ck_table_column(table, "Limit", CK_COLUMN_TEXT);
    if (columns->has_files)
        ck_table_column(table, "File", CK_COLUMN_NAME);
    if (columns->names_last)
        ck_table_column(table, "Kernel", CK_COLUMN_TEXT);
}

static void add_row(CkTable *table, const CkKernelRow *row, const Columns *columns,
                    CkKernelsView view)
{
    const CkKernel *kernel = ck_row_kernel(row);
    if (!columns->names_last)
        add_name(table, kernel, view);
    ck_table_text(table, kernel->target);
    if (view.compared)
        ck_table_text(table, change_words[ck_row_change(row)]);
    for (size_t i = 0; i < G_N_ELEMENTS(figure_columns); i++)
        if (columns->has_figure[i])
            add_figure(table, row, i);
    add_occupancy(table, row);
    if (columns->has_files) {
        const char *slash = strrchr(kernel->file, '/');
        ck_table_text(table, slash ? slash + 1 : kernel->file)->detail = g_strdup(kernel->file);
    }
    if (columns->names_last)
        add_name(table, kernel, view);
}

static void add_table(CkReport *report, const GArray *rows, CkKernelsView view)
{
    const Columns columns = choose_columns(rows, view);
    CkTable *table = ck_report_table(report);
    add_header(table, &columns, view);
    for (guint i = 0; i < rows->len; i++)
        add_row(table, &g_array_index(rows, CkKernelRow, i), &columns, view);
}

CkReport *ck_kernels_report(const GArray *rows, CkKernelsView view)
{
    guint counts[G_N_ELEMENTS(change_words)] = {0};
    g_autoptr(GArray) shown = g_array_new(false, false, sizeof(CkKernelRow));
    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        counts[ck_row_change(row)]++;
        if (ck_row_change(row) != CK_KERNEL_SAME)
            g_array_append_vals(shown, row, 1);
    }

    CkReport *report = ck_report_new(NULL);
    if (shown->len > 0)
        add_table(report, shown, view);
    if (view.compared)
        ck_report_text(report, CK_TONE_PLAIN,
                       "Against the baseline: %u changed, %u added, %u removed, %u unchanged.",
                       counts[CK_KERNEL_CHANGED], counts[CK_KERNEL_ADDED],
                       counts[CK_KERNEL_REMOVED], counts[CK_KERNEL_SAME]);

    const guint present = rows->len - counts[CK_KERNEL_REMOVED];
    const guint spilling = ck_listing_count_spilling(rows);
    if (spilling > 0)
        ck_report_text(report, CK_TONE_BAD, "%u kernel%s, %u with spills.", present,
                       ck_plural(present), spilling);
    else if (present > 0)
        ck_report_text(report, CK_TONE_GOOD, "%u kernel%s, no spills.", present,
                       ck_plural(present));
    else
        ck_report_text(report, CK_TONE_PLAIN, "No kernels.");
    return report;
}
