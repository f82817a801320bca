/* What a command has to show, apart from how: the terminal, Markdown, CSV and HTML renderers all
 * read this. Text is copied in, may hold anything, and is made safe by each renderer. */
#pragma once

#include "base/error.h"

#include <stdio.h>

typedef enum {
    CK_TONE_PLAIN,
    CK_TONE_GOOD,
    CK_TONE_WARN,
    CK_TONE_BAD,
    CK_TONE_FAINT,
} CkTone;

typedef enum {
    CK_COLUMN_TEXT,
    CK_COLUMN_NAME,   /* text that is cut in the middle to fit a terminal */
    CK_COLUMN_NUMBER, /* aligned right */
    CK_COLUMN_BAR,    /* a number with a bar, scaled to the column's largest value */
    CK_COLUMN_CODE,   /* a table's only column: lines of code, which a page folds away */
} CkColumnKind;

typedef struct {
    char *title;
    CkColumnKind kind;
    bool is_extra; /* a narrow terminal drops it, the last one first, before it cuts names */
} CkColumn;

typedef struct {
    char *text;
    char *detail; /* the full form of a shortened text, for CSV and tooltips; may be NULL */
    double value; /* exact, for bars, sorting and CSV; NAN when there is none */
    CkTone tone;
} CkCell;

/* How an HTML page draws a table, above its rows. Its first TEXT or NAME column labels them. */
typedef enum {
    CK_CHART_NONE,
    CK_CHART_BARS,    /* one bar for each BAR column, side by side on one scale */
    CK_CHART_STACKED, /* the BAR columns end to end */
    CK_CHART_TREEMAP, /* areas by the first BAR column */
    CK_CHART_POINTS,  /* the rows from left to right, with a point for each BAR cell */
} CkChart;

typedef struct {
    GArray *columns; /* of CkColumn; when no column has a title, there is no header */
    GArray *cells;   /* of CkCell, row after row */
    CkChart chart;
    guint colour_column; /* a treemap's tiles are coloured by this column's text; 0 for none */
    bool folded;         /* an HTML page shows the rows only when asked */
} CkTable;

typedef enum {
    CK_BLOCK_HEADING,
    CK_BLOCK_TEXT,
    CK_BLOCK_TABLE,
} CkBlockKind;

typedef struct {
    CkBlockKind kind;
    char *text;
    CkTone tone;
    CkTable *table;
} CkBlock;

typedef struct {
    char *title;    /* may be NULL */
    GArray *blocks; /* of CkBlock */
} CkReport;

CkReport *ck_report_new(const char *title);
void ck_report_free(CkReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkReport, ck_report_free)

void ck_report_heading(CkReport *report, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* One line. */
void ck_report_text(CkReport *report, CkTone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Owned by the report. Add every column, then whole rows of cells from left to right. */
CkTable *ck_report_table(CkReport *report);
/* A table of labels and values, for ck_table_fact. */
CkTable *ck_report_facts(CkReport *report);

void ck_table_column(CkTable *table, const char *title, CkColumnKind kind);
void ck_table_extra_column(CkTable *table, const char *title, CkColumnKind kind);
void ck_table_fact(CkTable *table, const char *label, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Each adds a cell. The pointer, for setting `tone` or `detail`, lasts until the next is added. */
CkCell *ck_table_text(CkTable *table, const char *text);
CkCell *ck_table_textf(CkTable *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Takes `text`, as from ck_format_seconds or g_strdup_printf. */
CkCell *ck_table_number(CkTable *table, double value, char *text);

guint ck_table_rows(const CkTable *table);
const CkCell *ck_table_cell(const CkTable *table, guint row, guint column);
const CkColumn *ck_table_column_at(const CkTable *table, guint column);
bool ck_table_has_header(const CkTable *table);
/* The largest value in a column; 0 when none is positive. */
double ck_table_largest(const CkTable *table, guint column);

bool ck_column_is_numeric(const CkColumn *column);
/* The cell's detail if it has one, else its text. */
const char *ck_cell_full_text(const CkCell *cell);
