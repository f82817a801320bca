/* One time that a benchmark program printed, and how exactly it printed it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    double value;
    double rounding; /* the most that printing can have changed it */
} CkPrinted;

typedef struct {
    CkPrinted time; /* in ns; NAN when it is no number */
    CkPrinted rate; /* the most exact throughput beside it, in any unit; 0 when there is none */
} CkFigure;

/* What one run printed. */
typedef struct {
    GPtrArray *names;        /* of the figures, as strings; they need not differ */
    GArray *figures;         /* of CkFigure */
    char *failure;           /* the first line that says a result is wrong, or NULL */
    char *suggested_pattern; /* reads a time that is in no known format; may be NULL */
} CkReading;

CkReading *ck_reading_new(void);
void ck_reading_free(CkReading *reading);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkReading, ck_reading_free)

void ck_reading_add(CkReading *reading, const char *name, CkFigure figure);
/* The mean takes the place of the repetitions that were added last under that name. */
void ck_reading_add_mean(CkReading *reading, const char *name, CkFigure mean);
void ck_reading_truncate(CkReading *reading, guint count);
void ck_reading_note_failure(CkReading *reading, const char *line);

/* The number that `text` starts with, times `unit`. It is as exact as its digits. */
CkPrinted ck_printed_fixed(const char *text, double unit);
/* The same from a program that prints six digits and drops trailing zeros, as C++ streams do. */
CkPrinted ck_printed_general(const char *text, double unit);

/* Makes the number that `text` starts with the figure's rate, if it is more exact. */
void ck_figure_offer_rate(CkFigure *figure, const char *text);

/* The nanoseconds in a unit such as "us", "msec" or "seconds"; NAN for anything else. */
double ck_time_unit(const char *name);
