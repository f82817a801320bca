#include "cli/terminal.h"

#include "base/message.h"
#include "base/text.h"

#include <math.h>

enum {
    BAR_WIDTH = 12,
    COLUMN_GAP = 2,
    NARROWEST_NAME = 20,
};

#define BOLD "1"
static const char *const tone_styles[] = {
    [CK_TONE_PLAIN] = NULL, [CK_TONE_GOOD] = "32", [CK_TONE_WARN] = "33",
    [CK_TONE_BAD] = "31",   [CK_TONE_FAINT] = "2",
};

typedef struct {
    FILE *stream;
    bool colour;
    size_t width;   /* 0 for no limit */
    size_t padding; /* owed before the next text, so that lines never end in blanks */
} Screen;

typedef struct {
    CkColumnKind kind;
    size_t width; /* of the text, without a bar */
    double largest;
    bool is_dropped;
} Layout;

static void put(Screen *screen, const char *style, const char *text)
{
    if (!*text)
        return;
    for (; screen->padding > 0; screen->padding--)
        putc_unlocked(' ', screen->stream);
    if (style && screen->colour)
        fprintf(screen->stream, "\033[%sm%s\033[0m", style, text);
    else
        fputs(text, screen->stream);
}

static void end_line(Screen *screen)
{
    fputc('\n', screen->stream);
    screen->padding = 0;
}

static void put_line(Screen *screen, const char *style, const char *text)
{
    g_autofree char *printable = ck_printable(text);
    put(screen, style, printable);
    end_line(screen);
}

static void put_bar(Screen *screen, double share)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    const long length = share > 0 && share <= 1 ? MAX(lround(share * (BAR_WIDTH * 8)), 1) : 0;
    g_autoptr(GString) bar = g_string_new(NULL);
    for (long i = 0; i < length / 8; i++)
        g_string_append(bar, "█");
    g_string_append(bar, eighths[length % 8]);
    screen->padding++;
    put(screen, "36", bar->str);
    screen->padding += BAR_WIDTH - ck_text_width(bar->str);
}

static void put_cell(Screen *screen, const Layout *layout, const char *style, const char *text,
                     double value)
{
    if (layout->is_dropped)
        return;
    g_autofree char *fitted =
        layout->kind == CK_COLUMN_NAME ? ck_ellipsize(text, layout->width) : ck_printable(text);
    const size_t spare = layout->width - ck_text_width(fitted);
    const bool right = layout->kind == CK_COLUMN_NUMBER || layout->kind == CK_COLUMN_BAR;
    screen->padding += right ? spare : 0;
    put(screen, style, fitted);
    screen->padding += (right ? 0 : spare);
    if (layout->kind == CK_COLUMN_BAR)
        put_bar(screen, layout->largest > 0 ? value / layout->largest : 0);
    screen->padding += COLUMN_GAP;
}

/* Narrows the widest name column, a step at a time, until `excess` is gone or none can give. */
static void narrow_names(Layout *layouts, guint count, size_t excess)
{
    for (; excess > 0; excess--) {
        Layout *widest = NULL;
        for (guint i = 0; i < count; i++)
            if (layouts[i].kind == CK_COLUMN_NAME && !layouts[i].is_dropped &&
                layouts[i].width > (widest ? widest->width : NARROWEST_NAME))
                widest = &layouts[i];
        if (!widest)
            return;
        widest->width--;
    }
}

/* Gives up bars, then extra columns, and only then parts of names. */
static void fit(const CkTable *table, Layout *layouts, size_t total, size_t screen_width)
{
    for (guint i = table->columns->len; i-- > 0 && total > screen_width;) {
        if (layouts[i].kind == CK_COLUMN_BAR) {
            layouts[i].kind = CK_COLUMN_NUMBER;
            total -= BAR_WIDTH + 1;
        }
    }
    for (guint i = table->columns->len; i-- > 0 && total > screen_width;) {
        layouts[i].is_dropped = ck_table_column_at(table, i)->is_extra;
        total -= layouts[i].is_dropped ? MIN(total, layouts[i].width + COLUMN_GAP) : 0;
    }
    if (total > screen_width)
        narrow_names(layouts, table->columns->len, total - screen_width);
}

static Layout *lay_out(const CkTable *table, size_t screen_width)
{
    Layout *layouts = g_new0(Layout, table->columns->len);
    size_t total = 0;
    for (guint i = 0; i < table->columns->len; i++) {
        const CkColumn *column = ck_table_column_at(table, i);
        size_t width = ck_text_width(column->title);
        for (guint row = 0; row < ck_table_rows(table); row++) {
            const size_t cell_width = ck_text_width(ck_table_cell(table, row, i)->text);
            width = MAX(width, cell_width);
        }
        layouts[i] = (Layout){column->kind, width, ck_table_largest(table, i)};
        total += (i ? COLUMN_GAP : 0) + width + (column->kind == CK_COLUMN_BAR ? BAR_WIDTH + 1 : 0);
    }
    if (screen_width)
        fit(table, layouts, total, screen_width);
    return layouts;
}

static void put_table(Screen *screen, const CkTable *table)
{
    const guint columns = table->columns->len;
    g_autofree Layout *layouts = lay_out(table, screen->width);
    if (ck_table_has_header(table)) {
        for (guint i = 0; i < columns; i++)
            put_cell(screen, &layouts[i], "4", ck_table_column_at(table, i)->title, 0);
        end_line(screen);
    }
    for (guint row = 0; row < ck_table_rows(table); row++) {
        for (guint i = 0; i < columns; i++) {
            const CkCell *cell = ck_table_cell(table, row, i);
            put_cell(screen, &layouts[i], tone_styles[cell->tone], cell->text, cell->value);
        }
        end_line(screen);
    }
}

void ck_report_print(const CkReport *report, FILE *stream)
{
    Screen screen = {stream, ck_use_colour(fileno(stream)), ck_terminal_width(fileno(stream)), 0};
    if (report->title)
        put_line(&screen, BOLD, report->title);
    for (guint i = 0; i < report->blocks->len; i++) {
        const CkBlock *block = &g_array_index(report->blocks, CkBlock, i);
        const CkBlockKind before = i ? block[-1].kind : CK_BLOCK_HEADING;
        const bool apart = block->kind == CK_BLOCK_HEADING
                               ? i > 0 || report->title
                               : before != CK_BLOCK_HEADING &&
                                     (before == CK_BLOCK_TABLE || block->kind == CK_BLOCK_TABLE);
        if (apart)
            end_line(&screen);
        if (block->table)
            put_table(&screen, block->table);
        else
            put_line(&screen, block->kind == CK_BLOCK_HEADING ? BOLD : tone_styles[block->tone],
                     block->text);
    }
}
