#include "cli/report.h"

#include <math.h>

static void clear_column(gpointer column)
{
    g_free(((CkColumn *)column)->title);
}

static void clear_cell(gpointer item)
{
    const CkCell *cell = item;
    g_free(cell->text);
    g_free(cell->detail);
}

static void clear_block(gpointer item)
{
    const CkBlock *block = item;
    g_free(block->text);
    if (block->table) {
        g_array_unref(block->table->columns);
        g_array_unref(block->table->cells);
        g_free(block->table);
    }
}

static GArray *new_array(guint item_size, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, FALSE, item_size);
    g_array_set_clear_func(array, clear);
    return array;
}

CkReport *ck_report_new(const char *title)
{
    CkReport *report = g_new(CkReport, 1);
    *report = (CkReport){g_strdup(title), new_array(sizeof(CkBlock), clear_block)};
    return report;
}

void ck_report_free(CkReport *report)
{
    g_free(report->title);
    g_array_unref(report->blocks);
    g_free(report);
}

void ck_report_heading(CkReport *report, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const CkBlock block = {.kind = CK_BLOCK_HEADING, .text = g_strdup_vprintf(format, args)};
    va_end(args);
    g_array_append_val(report->blocks, block);
}

void ck_report_text(CkReport *report, CkTone tone, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const CkBlock block = {CK_BLOCK_TEXT, g_strdup_vprintf(format, args), tone, NULL};
    va_end(args);
    g_array_append_val(report->blocks, block);
}

CkTable *ck_report_table(CkReport *report)
{
    const CkBlock block = {.kind = CK_BLOCK_TABLE, .table = g_new0(CkTable, 1)};
    block.table->columns = new_array(sizeof(CkColumn), clear_column);
    block.table->cells = new_array(sizeof(CkCell), clear_cell);
    g_array_append_val(report->blocks, block);
    return block.table;
}

CkTable *ck_report_facts(CkReport *report)
{
    CkTable *table = ck_report_table(report);
    ck_table_column(table, "", CK_COLUMN_TEXT);
    ck_table_column(table, "", CK_COLUMN_TEXT);
    return table;
}

void ck_table_column(CkTable *table, const char *title, CkColumnKind kind)
{
    const CkColumn column = {g_strdup(title), kind};
    g_array_append_val(table->columns, column);
}

void ck_table_extra_column(CkTable *table, const char *title, CkColumnKind kind)
{
    const CkColumn column = {g_strdup(title), kind, .is_extra = true};
    g_array_append_val(table->columns, column);
}

CkCell *ck_table_number(CkTable *table, double value, char *text)
{
    g_array_set_size(table->cells, table->cells->len + 1);
    CkCell *cell = &g_array_index(table->cells, CkCell, table->cells->len - 1);
    *cell = (CkCell){.value = value};
    cell->text = text;
    return cell;
}

CkCell *ck_table_text(CkTable *table, const char *text)
{
    return ck_table_number(table, NAN, g_strdup(text ? text : ""));
}

CkCell *ck_table_textf(CkTable *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    CkCell *cell = ck_table_number(table, NAN, g_strdup_vprintf(format, args));
    va_end(args);
    return cell;
}

void ck_table_fact(CkTable *table, const char *label, const char *format, ...)
{
    ck_table_text(table, label)->tone = CK_TONE_FAINT;
    va_list args;
    va_start(args, format);
    ck_table_number(table, NAN, g_strdup_vprintf(format, args));
    va_end(args);
}

guint ck_table_rows(const CkTable *table)
{
    g_assert(table->columns->len > 0 && table->cells->len % table->columns->len == 0);
    return table->cells->len / table->columns->len;
}

const CkCell *ck_table_cell(const CkTable *table, guint row, guint column)
{
    return &g_array_index(table->cells, CkCell, row * table->columns->len + column);
}

const CkColumn *ck_table_column_at(const CkTable *table, guint column)
{
    return &g_array_index(table->columns, CkColumn, column);
}

bool ck_table_has_header(const CkTable *table)
{
    for (guint i = 0; i < table->columns->len; i++)
        if (*ck_table_column_at(table, i)->title)
            return true;
    return false;
}

double ck_table_largest(const CkTable *table, guint column)
{
    double largest = 0;
    for (guint row = 0; row < ck_table_rows(table); row++) {
        const double value = ck_table_cell(table, row, column)->value;
        if (isfinite(value))
            largest = MAX(largest, value);
    }
    return largest;
}

bool ck_column_is_numeric(const CkColumn *column)
{
    return column->kind == CK_COLUMN_NUMBER || column->kind == CK_COLUMN_BAR;
}

const char *ck_cell_full_text(const CkCell *cell)
{
    return cell->detail ? cell->detail : cell->text;
}
