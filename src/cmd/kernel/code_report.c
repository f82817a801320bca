#include "cmd/kernel/code_report.h"

#include "base/text.h"
#include "kernel/diff.h"
#include "names/difference.h"
#include "names/kernel_name.h"

#include <inttypes.h>
#include <math.h>

/* Terminal columns that a row of loops usually takes, besides the name. */
#define WIDTH_OF_COUNTS 92

/* AMD's words and NVIDIA's. */
static const char *const kind_titles[CK_INSTRUCTION_OTHER][2] = {
    [CK_INSTRUCTION_MATRIX] = {"Matrix", "MMA"},
    [CK_INSTRUCTION_LDS_READ] = {"LDS read", "LDS"},
    [CK_INSTRUCTION_LDS_WRITE] = {"LDS write", "STS"},
    [CK_INSTRUCTION_GLOBAL_READ] = {"Load", "LDG"},
    [CK_INSTRUCTION_GLOBAL_WRITE] = {"Store", "STG"},
    [CK_INSTRUCTION_SCRATCH] = {"Scratch", "Local"},
    [CK_INSTRUCTION_WAIT] = {"Wait", "Wait"},
    [CK_INSTRUCTION_BARRIER] = {"Barrier", "Barrier"},
};

static const CkTone line_tones[] = {
    [CK_LINE_CODE] = CK_TONE_PLAIN, [CK_LINE_NOTE] = CK_TONE_FAINT,
    [CK_LINE_HOT] = CK_TONE_WARN,   [CK_LINE_HOT_SCRATCH] = CK_TONE_BAD,
    [CK_LINE_ADDED] = CK_TONE_GOOD, [CK_LINE_REMOVED] = CK_TONE_BAD,
};

char *ck_kernels_row_name(const CkKernelRow *row)
{
    if (!row->now || !row->before || g_str_equal(row->now->name, row->before->name))
        return g_strdup(ck_row_kernel(row)->name);
    char *arguments = ck_name_difference(row->before->symbol, row->now->symbol);
    return arguments ? arguments : g_strconcat(row->before->name, " → ", row->now->name, NULL);
}

void ck_kernels_add_name(CkTable *table, const CkKernelRow *row, CkKernelsView view)
{
    g_autofree char *full =
        view.full_names || view.with_details ? ck_name_full(ck_row_kernel(row)->symbol) : NULL;
    g_autofree char *name = ck_kernels_row_name(row);
    CkCell *cell = ck_table_text(table, view.full_names ? full : name);
    if (!view.full_names)
        cell->detail = g_steal_pointer(&full);
}

bool ck_kernels_have_one_target(const GArray *rows)
{
    for (guint i = 1; i < rows->len; i++)
        if (ck_row_kernel(&g_array_index(rows, CkKernelRow, i))->target !=
            ck_row_kernel(&g_array_index(rows, CkKernelRow, 0))->target)
            return false;
    return true;
}

/* CK_INSTRUCTION_OTHER stands for all of them. */
static unsigned count_of(const CkKernel *kernel, CkInstructionKind kind)
{
    return kind == CK_INSTRUCTION_OTHER ? kernel->loop.instructions : kernel->loop.counts[kind];
}

static void add_count(CkTable *table, const CkKernelRow *row, CkInstructionKind kind)
{
    const CkKernel *earlier = row->before && row->before->loop_is_known ? row->before : row->now;
    const unsigned now = count_of(row->now, kind);
    const unsigned before = count_of(earlier, kind);
    CkCell *cell = NULL;
    if (row->now->loop.instructions == 0 && earlier->loop.instructions == 0)
        cell = ck_table_number(table, NAN, g_strdup(kind == CK_INSTRUCTION_OTHER ? "none" : ""));
    else if (now == before)
        cell = ck_table_number(table, now, g_strdup_printf("%u", now));
    else
        cell = ck_table_number(table, now, g_strdup_printf("%u → %u", before, now));
    if (now == 0 && before == 0)
        cell->tone = CK_TONE_FAINT;
    else if (kind == CK_INSTRUCTION_SCRATCH)
        cell->tone = now ? CK_TONE_BAD : CK_TONE_GOOD;
}

static bool is_unused(const GArray *rows, CkInstructionKind kind)
{
    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        if (count_of(row->now, kind) || (row->before && count_of(row->before, kind)))
            return false;
    }
    return true;
}

/* A long name wraps in any case, so no count gives way to it. */
static bool is_extra(const GArray *rows, CkInstructionKind kind, CkKernelsView view)
{
    if (view.full_names || kind == CK_INSTRUCTION_MATRIX || kind == CK_INSTRUCTION_SCRATCH ||
        kind == CK_INSTRUCTION_BARRIER)
        return false;
    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        if (ck_text_width(row->now->name) > view.width / 4 ||
            (row->before && count_of(row->before, kind) != count_of(row->now, kind)))
            return false;
    }
    return true;
}

/* A narrow terminal is met as in the table of resources. */
static void add_loop_table(CkReport *report, const GArray *rows, CkKernelsView view)
{
    bool cramped = false;
    for (guint i = 0; view.width && i < rows->len; i++) {
        g_autofree char *name = ck_kernels_row_name(&g_array_index(rows, CkKernelRow, i));
        cramped |= ck_text_width(name) + WIDTH_OF_COUNTS > view.width;
    }
    const bool names_last = cramped || view.full_names;
    const bool is_nvidia = ck_kernel_is_nvidia(g_array_index(rows, CkKernelRow, 0).now);
    const bool has_targets = !cramped || !ck_kernels_have_one_target(rows);
    bool is_shown[CK_INSTRUCTION_OTHER];
    CkTable *table = ck_report_table(report);
    if (!names_last)
        ck_table_column(table, "Kernel", CK_COLUMN_TEXT);
    if (has_targets)
        ck_table_column(table, "Target", CK_COLUMN_TEXT);
    ck_table_column(table, "Instructions", CK_COLUMN_NUMBER);
    for (CkInstructionKind kind = 0; kind < CK_INSTRUCTION_OTHER; kind++)
        if ((is_shown[kind] = !cramped || !is_unused(rows, kind)))
            (is_extra(rows, kind, view) ? ck_table_extra_column : ck_table_column)(
                table, kind_titles[kind][is_nvidia], CK_COLUMN_NUMBER);
    if (names_last)
        ck_table_column(table, "Kernel", CK_COLUMN_TEXT);

    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        if (!names_last)
            ck_kernels_add_name(table, row, view);
        if (has_targets)
            ck_table_text(table, row->now->target);
        add_count(table, row, CK_INSTRUCTION_OTHER);
        for (CkInstructionKind kind = 0; kind < CK_INSTRUCTION_OTHER; kind++)
            if (is_shown[kind])
                add_count(table, row, kind);
        if (names_last)
            ck_kernels_add_name(table, row, view);
    }
}

void ck_kernels_add_loops(CkReport *report, const GArray *rows, CkKernelsView view)
{
    g_autoptr(GArray) known = g_array_new(false, false, sizeof(CkKernelRow));
    guint with_scratch = 0;
    bool lacks_baseline = false;
    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        if (!row->now || !row->now->loop_is_known)
            continue;
        g_array_append_vals(known, row, 1);
        with_scratch += row->now->loop.counts[CK_INSTRUCTION_SCRATCH] > 0;
        lacks_baseline |= row->before && !row->before->loop_is_known;
    }
    if (known->len == 0)
        return;
    ck_report_heading(report, "Hot loops");
    add_loop_table(report, known, view);
    if (with_scratch > 0)
        ck_report_text(report, CK_TONE_BAD, "%u hot loop%s with %s traffic.", with_scratch,
                       ck_plural(with_scratch),
                       ck_kernel_is_nvidia(g_array_index(known, CkKernelRow, 0).now)
                           ? "local memory"
                           : "scratch");
    if (lacks_baseline)
        ck_report_text(report, CK_TONE_WARN,
                       "The baseline was saved without --loops, so these are not compared.");
}

static void add_lines(CkReport *report, const GArray *lines, bool folded)
{
    CkTable *table = ck_report_table(report);
    table->folded = folded;
    ck_table_column(table, "", CK_COLUMN_CODE);
    for (guint i = 0; i < lines->len; i++) {
        const CkLine *line = &g_array_index(lines, CkLine, i);
        ck_table_text(table, line->text)->tone = line_tones[line->kind];
    }
}

static void add_diff(CkReport *report, const CkKernelRow *row)
{
    g_autofree char *name = ck_kernels_row_name(row);
    ck_report_heading(report, "Changes in %s on %s", name, row->now->target);
    g_autoptr(GArray) lines = ck_assembly_diff(row->before->assembly, row->now->assembly);
    if (lines->len > 0)
        add_lines(report, lines, false);
    else if (g_str_equal(row->before->code_hash, row->now->code_hash))
        ck_report_text(report, CK_TONE_PLAIN, "Only its figures differ.");
    else
        ck_report_text(report, CK_TONE_PLAIN,
                       "The instructions read the same. Their constants, scheduling bits or the "
                       "kernel's settings differ.");
}

static void add_assembly(CkReport *report, const CkKernel *kernel)
{
    ck_report_heading(report, "%s on %s", kernel->name, kernel->target);
    ck_report_text(report, CK_TONE_FAINT, "%" PRIu64 " bytes, hash %s", kernel->code_bytes,
                   kernel->code_hash);
    g_autoptr(GArray) lines = ck_assembly_lines(kernel->assembly);
    add_lines(report, lines, true);
}

void ck_kernels_add_code(CkReport *report, const GArray *rows, CkKernelsView view)
{
    for (guint i = 0; view.with_diffs && i < rows->len; i++) {
        const CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        if (ck_row_change(row) == CK_KERNEL_CHANGED && row->now->assembly && row->before->assembly)
            add_diff(report, row);
    }
    for (guint i = 0; view.with_assembly && i < rows->len; i++) {
        const CkKernel *kernel = g_array_index(rows, CkKernelRow, i).now;
        if (kernel && kernel->assembly)
            add_assembly(report, kernel);
    }
}
