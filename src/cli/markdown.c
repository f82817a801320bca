#include "cli/markdown.h"

#include "base/text.h"

#define NOT_IN_CODE_SPAN "`\\|"

static bool is_markup(const char *start, const char *at)
{
    if (*at == '_')
        return at == start || !g_ascii_isalnum(at[-1]) || !g_ascii_isalnum(at[1]);
    return strchr("\\`*[]<>|&~#$", *at) != NULL;
}

/* What GitHub makes a link or a notification of: a URL, an address, @name or #123. */
static bool is_reference(const char *text)
{
    for (const char *hash = strchr(text, '#'); hash; hash = strchr(hash + 1, '#'))
        if (g_ascii_isdigit(hash[1]))
            return true;
    return strchr(text, '@') || strstr(text, "://") || strcasestr(text, "www.");
}

static void put_escaped(FILE *stream, const char *text)
{
    for (const char *p = text; *p; p++) {
        if (is_markup(text, p))
            fputc('\\', stream);
        fputc(*p, stream);
    }
}

/* GitHub finds references after it has undone escapes, so only a code span keeps them as text. */
static void put_text(FILE *stream, const char *before, const char *text)
{
    fputs(before, stream);
    g_autofree char *printable = ck_printable(text);
    for (const char *rest = printable; *rest;) {
        g_autofree char *part = g_strndup(rest, MAX(strcspn(rest, " " NOT_IN_CODE_SPAN), 1));
        if (is_reference(part))
            fprintf(stream, "`%s`", part);
        else
            put_escaped(stream, part);
        rest += strlen(part);
    }
}

/* At the start of a line, indentation opens a code block, and "-", "+" or "1." a list. */
static void put_paragraph(FILE *stream, const char *text)
{
    text += strspn(text, " \t");
    const int digits = (int)strspn(text, "0123456789");
    const bool opens_list = text[digits] && strchr(digits ? ".)" : "-+", text[digits]) &&
                            !g_ascii_isdigit(text[digits + 1]);
    if (opens_list)
        fprintf(stream, "%.*s\\", digits, text);
    put_text(stream, "", text + (opens_list ? digits : 0));
}

/* A code span keeps C++ names readable in the file itself, but cannot hold every character. */
static void put_cell(FILE *stream, const char *text, bool is_name)
{
    g_autofree char *printable = ck_printable(text);
    if (is_name && *text && !strpbrk(text, NOT_IN_CODE_SPAN))
        fprintf(stream, "| `%s`", printable);
    else
        put_text(stream, "| ", text);
    fputc(' ', stream);
}

static void put_table(FILE *stream, const CkTable *table)
{
    const guint columns = table->columns->len;
    for (guint i = 0; i < columns; i++)
        put_cell(stream, ck_table_column_at(table, i)->title, false);
    fputs("|\n", stream);
    for (guint i = 0; i < columns; i++)
        fputs(ck_column_is_numeric(ck_table_column_at(table, i)) ? "|--:" : "|---", stream);
    fputc('|', stream);
    for (guint row = 0; row < ck_table_rows(table); row++) {
        fputc('\n', stream);
        for (guint i = 0; i < columns; i++)
            put_cell(stream, ck_table_cell(table, row, i)->text,
                     ck_table_column_at(table, i)->kind == CK_COLUMN_NAME);
        fputc('|', stream);
    }
}

void ck_report_write_markdown(const CkReport *report, FILE *stream)
{
    if (report->title) {
        put_text(stream, "# ", report->title);
        fputc('\n', stream);
    }
    for (guint i = 0; i < report->blocks->len; i++) {
        const CkBlock *block = &g_array_index(report->blocks, CkBlock, i);
        if (i > 0 || report->title)
            fputc('\n', stream);
        if (block->table)
            put_table(stream, block->table);
        else if (block->kind == CK_BLOCK_HEADING)
            put_text(stream, "## ", block->text);
        else
            put_paragraph(stream, block->text);
        fputc('\n', stream);
    }
}
