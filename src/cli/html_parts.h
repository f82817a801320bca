/* What the files of the HTML renderer share. */
#pragma once

#include "cli/report.h"

/* The style sheet has the classes c0, c1, ... for this many colours. */
#define CK_HTML_COLOURS 8

extern const char ck_html_style[];
extern const char ck_html_script[];

/* `text`, made safe between tags and in a quoted attribute, between two pieces of markup. */
void ck_html_wrap(FILE *stream, const char *before, const char *text, const char *after);

/* `value` as a percentage of `whole`; 0 when it has no length to draw. */
double ck_html_percent(double value, double whole);

/* Draws the table's chart. False when it has none, or nothing to draw. */
bool ck_html_chart(FILE *stream, const CkTable *table);
