#include "cmd/kernel/report.h"

#include "base/text.h"
#include "cmd/kernel/code_report.h"
#include "kernel/listing.h"

#include <inttypes.h>
#include <math.h>

#define MOST_IN_SUMMARY 10u

/* Terminal columns that each part of a row usually takes. */
enum {
    WIDTH_OF_FIGURES = 86,
    WIDTH_OF_FILES = 22,
    WIDTH_OF_CHANGES = 44,
};

/* A vendor without the figure has no title for it. */
static const struct {
    const char *titles[2]; /* AMD's and NVIDIA's */
    CkKernelFigure figure;
    bool is_cost;
    CkTone tone_unless_zero;
} figure_columns[] = {
    {{"VGPR", "Registers"}, CK_KERNEL_VGPRS, true, CK_TONE_PLAIN},
    {{"AGPR"}, CK_KERNEL_AGPRS, true, CK_TONE_PLAIN},
    {{"SGPR"}, CK_KERNEL_SGPRS, true, CK_TONE_PLAIN},
    {{"V spill", "Spills"}, CK_KERNEL_VGPR_SPILLS, true, CK_TONE_BAD},
    {{"S spill"}, CK_KERNEL_SGPR_SPILLS, true, CK_TONE_BAD},
    {{"Scratch", "Stack"}, CK_KERNEL_SCRATCH_BYTES, true, CK_TONE_WARN},
    {{"LDS", "Shared"}, CK_KERNEL_LDS_BYTES, true, CK_TONE_PLAIN},
    {{"Group", "Block"}, CK_KERNEL_WORKGROUP_SIZE, false, CK_TONE_PLAIN},
};

static const char *const change_words[CK_KERNEL_CHANGE_COUNT] = {
    [CK_KERNEL_SAME] = "renamed",    [CK_KERNEL_CHANGED] = "changed", [CK_KERNEL_ADDED] = "added",
    [CK_KERNEL_REMOVED] = "removed", [CK_KERNEL_UNKNOWN] = "unknown",
};

static const char *const limit_words[CK_LIMIT_COUNT][2] = {
    [CK_LIMIT_NONE] = {"", ""},
    [CK_LIMIT_VGPRS] = {"VGPR", "registers"},
    [CK_LIMIT_SGPRS] = {"SGPR"},
    [CK_LIMIT_LDS] = {"LDS", "shared"},
    [CK_LIMIT_WORKGROUP] = {"group", "block"},
    [CK_LIMIT_WAVES_PER_EU] = {"waves_per_eu"},
    [CK_LIMIT_BARRIERS] = {NULL, "barriers"},
};

/* A row's kernel as it was; the kernel itself when there is nothing to compare it with. */
static const CkKernel *earlier(const CkKernelRow *row)
{
    return row->before && ck_row_change(row) != CK_KERNEL_UNKNOWN ? row->before : row->now;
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
    ck_table_text(table, limit_words[now.limit][ck_kernel_is_nvidia(ck_row_kernel(row))]);
}

static void add_code_size(CkTable *table, const CkKernelRow *row)
{
    const uint64_t now = ck_row_kernel(row)->code_bytes;
    const uint64_t before = earlier(row)->code_bytes;
    if (now == 0)
        ck_table_number(table, NAN, g_strdup("?"));
    else if (before == now || before == 0)
        ck_table_number(table, (double)now, g_strdup_printf("%" PRIu64, now));
    else
        ck_table_number(table, (double)now, g_strdup_printf("%" PRIu64 " → %" PRIu64, before, now));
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
    const char *titles[G_N_ELEMENTS(figure_columns)]; /* NULL for one that is left out */
    bool is_extra[G_N_ELEMENTS(figure_columns)];
    bool target_is_extra;
    bool has_code_size;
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

static bool is_extra(const GArray *rows, CkKernelFigure figure, CkKernelsView view)
{
    if (figure != CK_KERNEL_WORKGROUP_SIZE && !(figure == CK_KERNEL_SGPRS && view.compared))
        return false;
    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        if (ck_row_kernel(row)->figures[figure] != earlier(row)->figures[figure])
            return false;
    }
    return !view.full_names;
}

static size_t widest_name(const GArray *rows)
{
    size_t widest = 0;
    for (guint i = 0; i < rows->len; i++) {
        g_autofree char *name = ck_kernels_row_name(&g_array_index(rows, CkKernelRow, i));
        const size_t width = ck_text_width(name);
        widest = MAX(widest, width);
    }
    return widest;
}

/* Cutting names to fit a terminal could make two alike. So columns of zeros give way first,
 * then the extra ones, and the names move to the end, where they may wrap. */
static Columns choose_columns(const GArray *rows, CkKernelsView view)
{
    Columns columns = {.target_is_extra = !view.full_names && ck_kernels_have_one_target(rows),
                       .has_code_size = view.compared || view.with_details,
                       .has_files = has_several_files(rows)};
    const bool is_nvidia = ck_kernel_is_nvidia(ck_row_kernel(&g_array_index(rows, CkKernelRow, 0)));
    size_t needed = view.width == 0 ? 0
                                    : widest_name(rows) + WIDTH_OF_FIGURES +
                                          (columns.has_files ? WIDTH_OF_FILES : 0) +
                                          (view.compared ? WIDTH_OF_CHANGES : 0);
    const bool cramped = needed > view.width;
    for (size_t i = 0; i < G_N_ELEMENTS(figure_columns); i++) {
        columns.is_extra[i] = is_extra(rows, figure_columns[i].figure, view);
        if (!cramped || !is_all_zero(rows, figure_columns[i].figure))
            columns.titles[i] = figure_columns[i].titles[is_nvidia];
        else
            needed -= strlen(figure_columns[i].titles[0]) + strlen("  ");
    }
    columns.names_last = view.full_names || needed > view.width;
    return columns;
}

static void add_header(CkTable *table, const Columns *columns, CkKernelsView view)
{
    if (!columns->names_last)
        ck_table_column(table, "Kernel", CK_COLUMN_TEXT);
    (columns->target_is_extra ? ck_table_extra_column : ck_table_column)(table, "Target",
                                                                         CK_COLUMN_TEXT);
    if (view.compared)
        ck_table_column(table, "Change", CK_COLUMN_TEXT);
    if (columns->has_code_size)
        ck_table_column(table, "Code", CK_COLUMN_NUMBER);
    for (size_t i = 0; i < G_N_ELEMENTS(figure_columns); i++)
        if (columns->titles[i])
            (columns->is_extra[i] ? ck_table_extra_column
                                  : ck_table_column)(table, columns->titles[i], CK_COLUMN_NUMBER);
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
        ck_kernels_add_name(table, row, view);
    ck_table_text(table, kernel->target);
    if (view.compared)
        ck_table_text(table, change_words[ck_row_change(row)]);
    if (columns->has_code_size)
        add_code_size(table, row);
    for (size_t i = 0; i < G_N_ELEMENTS(figure_columns); i++)
        if (columns->titles[i])
            add_figure(table, row, i);
    add_occupancy(table, row);
    if (columns->has_files) {
        const char *slash = strrchr(kernel->file, '/');
        ck_table_text(table, slash ? slash + 1 : kernel->file)->detail = g_strdup(kernel->file);
    }
    if (columns->names_last)
        ck_kernels_add_name(table, row, view);
}

static void add_table(CkReport *report, const GArray *rows, CkKernelsView view)
{
    const Columns columns = choose_columns(rows, view);
    CkTable *table = ck_report_table(report);
    add_header(table, &columns, view);
    for (guint i = 0; i < rows->len; i++)
        add_row(table, &g_array_index(rows, CkKernelRow, i), &columns, view);
}

/* Its code or its name differs from the baseline's, or may. */
static bool is_shown(const CkKernelRow *row)
{
    return ck_row_change(row) != CK_KERNEL_SAME || !g_str_equal(row->now->name, row->before->name);
}

static void add_comparison(CkReport *report, const GArray *rows, const char *label)
{
    guint counts[CK_KERNEL_CHANGE_COUNT] = {0};
    for (guint i = 0; i < rows->len; i++)
        counts[ck_row_change(&g_array_index(rows, CkKernelRow, i))]++;
    ck_report_text(report, CK_TONE_PLAIN, "%s: %u changed, %u added, %u removed, %u unchanged.",
                   label, counts[CK_KERNEL_CHANGED], counts[CK_KERNEL_ADDED],
                   counts[CK_KERNEL_REMOVED], counts[CK_KERNEL_SAME]);
    if (counts[CK_KERNEL_UNKNOWN] > 0)
        ck_report_text(
            report, CK_TONE_WARN,
            "%u unknown: the figures are equal, but the baseline has no hash of the code, "
            "or the code is not linked with all that it uses.",
            counts[CK_KERNEL_UNKNOWN]);
}

static void add_spills(CkReport *report, const GArray *rows)
{
    guint present = 0;
    guint unsure = 0;
    for (guint i = 0; i < rows->len; i++) {
        const CkKernel *kernel = g_array_index(rows, CkKernelRow, i).now;
        present += kernel != NULL;
        unsure += kernel && kernel->may_spill && !ck_kernel_spills(kernel);
    }
    const guint spilling = ck_listing_count_spilling(rows);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%u kernel%s", present, ck_plural(present));
    if (spilling > 0)
        g_string_append_printf(text, ", %u with spills", spilling);
    if (unsure > 0)
        g_string_append_printf(text, ", %u that may spill", unsure);
    if (spilling + unsure > 0)
        ck_report_text(report, spilling ? CK_TONE_BAD : CK_TONE_WARN, "%s.", text->str);
    else if (present > 0)
        ck_report_text(report, CK_TONE_GOOD, "%s, no spills.", text->str);
    else
        ck_report_text(report, CK_TONE_PLAIN, "No kernels.");
}

CkReport *ck_kernels_report(const GArray *rows, CkKernelsView view)
{
    g_autoptr(GArray) amd = g_array_new(false, false, sizeof(CkKernelRow));
    g_autoptr(GArray) nvidia = g_array_new(false, false, sizeof(CkKernelRow));
    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        if (is_shown(row))
            g_array_append_vals(ck_kernel_is_nvidia(ck_row_kernel(row)) ? nvidia : amd, row, 1);
    }

    CkReport *report = ck_report_new(NULL);
    if (amd->len > 0)
        add_table(report, amd, view);
    if (nvidia->len > 0)
        add_table(report, nvidia, view);
    if (view.compared)
        add_comparison(report, rows, "Against the baseline");
    add_spills(report, rows);
    if (view.with_loops) {
        ck_kernels_add_loops(report, amd, view);
        ck_kernels_add_loops(report, nvidia, view);
    }
    ck_kernels_add_code(report, rows, view);
    return report;
}

void ck_kernels_add_summary(CkReport *report, const GArray *rows, bool has_gaps)
{
    if (rows->len > 0)
        add_comparison(report, rows, "Kernels");
    guint count = 0;
    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        if (ck_row_change(row) == CK_KERNEL_SAME || count++ >= MOST_IN_SUMMARY)
            continue;
        g_autofree char *name = ck_kernels_row_name(row);
        ck_report_text(report, CK_TONE_PLAIN, "%s on %s: %s", name, ck_row_kernel(row)->target,
                       change_words[ck_row_change(row)]);
    }
    if (count > MOST_IN_SUMMARY)
        ck_report_text(report, CK_TONE_FAINT, "And %u more, which 'ck kernels --baseline' shows.",
                       count - MOST_IN_SUMMARY);
    if (has_gaps)
        ck_report_text(report, CK_TONE_WARN,
                       "Some GPU code could not be compared; 'ck kernels' says why.");
}
