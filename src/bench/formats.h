/* The output formats that bench/read.c knows. */
#pragma once

#include "base/error.h"
#include "bench/figure.h"
#include "bench/match.h"

/* What earlier lines have said about those to come. */
typedef struct {
    CkMatcher *matcher; /* borrowed */
    GStrv blas_titles;  /* the header that the next line is the row of */
    bool blas_winner;
    GString *problem; /* the one that CUTLASS or nvbench has announced */
    bool arguments_go_on;
    bool in_google_table;
} CkLineState;

void ck_line_state_clear(CkLineState *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkLineState, ck_line_state_clear)

void ck_read_line(CkLineState *state, const char *line, CkReading *reading);

/* Google Benchmark's, nvbench's and tile_engine's, anywhere in the text. */
bool ck_read_json(const char *text, CkReading *reading, GError **error);
