/* The command line of `ck bench`, checked and sorted out. */
#pragma once

#include "bench/measure.h"
#include "cli/context.h"

typedef struct {
    GPtrArray *commands[2]; /* of borrowed strings; the side before has them only with --vs */
    CkBenchRequest request;

    CkTimePattern *pattern; /* these are what the request borrows */
    GPtrArray *launcher;
    char *purpose;
} CkBenchOptions;

/* `options` starts as {0}. */
bool ck_bench_options_read(CkContext *context, CkBenchOptions *options, GError **error);
void ck_bench_options_clear(CkBenchOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkBenchOptions, ck_bench_options_clear)

/* Whether the line involves a project's tree, which then decides where the command runs. */
bool ck_bench_needs_tree(CkContext *context);
