#include "cmd/table.h"
#include "compile_time/traced_compile.h"

static bool run(CkContext *context, GError **error)
{
    int64_t clang_version = 0;
    int64_t granularity_us = 1;
    return ck_args_int(context->args, "clang", 0, G_MAXINT, &clang_version, error) &&
           ck_args_int(context->args, "granularity", 0, G_MAXINT, &granularity_us, error) &&
           ck_traced_compile(context->args->operands, clang_version, granularity_us, error);
}

static const CkOption options[] = {
    {"clang", "VERSION", .help = "clang's major version, or 0 for nvcc"},
    {"granularity", "US", .help = "Leave out events shorter than US microseconds"},
    {0},
};

const CkCommand ck_internal_trace_compile = {
    .name = CK_TRACED_COMPILE_COMMAND,
    .operands = "COMPILER [ARG...]",
    .summary = "Run a compiler, and keep the time trace of each pass",
    .options = options,
    .flags = CK_HIDDEN,
    .options_end_after = 1,
    .run = run,
};
