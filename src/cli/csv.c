#include "cli/csv.h"

#include "base/text.h"

#include <math.h>

static bool looks_like_formula(const char *text)
{
    text += strspn(text, " ");
    const bool is_signed = *text == '+' || *text == '-';
    return *text == '=' || *text == '@' ||
           (is_signed && text[1 + strspn(text + 1, "0123456789.%")]);
}

static void put_text(FILE *stream, const char *text)
{
    g_autofree char *printable = ck_printable(text);
    /* Spreadsheets in many countries split at semicolons. */
    const char *quote = strpbrk(printable, "\",;") ? "\"" : "";
    g_autoptr(GString) escaped = g_string_new(printable);
    g_string_replace(escaped, "\"", "\"\"", 0);
    fprintf(stream, "%s%s%s%s", quote, looks_like_formula(printable) ? "'" : "", escaped->str,
            quote);
}

static void put_cell(FILE *stream, const CkCell *cell)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (isnan(cell->value))
        put_text(stream, ck_cell_full_text(cell));
    else if (isfinite(cell->value))
        fputs(ck_format_exact(digits, cell->value), stream);
}

void ck_table_write_csv(const CkTable *table, FILE *stream)
{
    const guint columns = table->columns->len;
    for (guint i = 0; i < columns && ck_table_has_header(table); i++) {
        put_text(stream, ck_table_column_at(table, i)->title);
        fputc(i + 1 < columns ? ',' : '\n', stream);
    }
    for (guint row = 0; row < ck_table_rows(table); row++) {
        for (guint i = 0; i < columns; i++) {
            put_cell(stream, ck_table_cell(table, row, i));
            fputc(i + 1 < columns ? ',' : '\n', stream);
        }
    }
}
