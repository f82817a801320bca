#include "cmd/bench/options.h"

#include "base/path.h"
#include "cmd/gpu_wait.h"
#include "cmd/launcher.h"

#include <math.h>

#define VERSUS "--vs"

enum {
    MOST_RUNS = 10000,
};

void ck_bench_options_clear(CkBenchOptions *options)
{
    for (int side = 0; side < 2; side++)
        g_clear_pointer(&options->commands[side], g_ptr_array_unref);
    g_clear_pointer(&options->pattern, ck_time_pattern_free);
    g_clear_pointer(&options->launcher, g_ptr_array_unref);
    g_clear_pointer(&options->purpose, g_free);
}

/* A `--` after the program is only a habit from other tools. */
static bool split_commands(const CkArgs *args, GPtrArray *commands[2], GError **error)
{
    commands[CK_AFTER] = g_ptr_array_new();
    for (guint i = 0; i < args->operands->len; i++) {
        char *argument = args->operands->pdata[i];
        if (!g_str_equal(argument, VERSUS)) {
            if (commands[CK_AFTER]->len != 1 || !g_str_equal(argument, "--"))
                g_ptr_array_add(commands[CK_AFTER], argument);
            continue;
        }
        if (commands[CK_BEFORE] || i == 0 || i + 1 == args->operands->len)
            return ck_fail(error, CK_ERROR_USAGE, VERSUS " stands once, between two commands");
        commands[CK_BEFORE] = commands[CK_AFTER];
        commands[CK_AFTER] = g_ptr_array_new();
    }
    if (commands[CK_BEFORE] && ck_args_has(args, "baseline"))
        return ck_fail(error, CK_ERROR_USAGE, "--baseline does not go with " VERSUS);
    return true;
}

/* A program that ignored it would make a gate that always passes. */
static bool check_gate_position(const CkArgs *args, GError **error)
{
    for (guint i = 1; i < args->operands->len; i++) {
        const char *argument = ck_args_operand(args, i);
        if (g_str_equal(argument, "--"))
            break;
        if (g_str_equal(argument, "--fail-over") || g_str_has_prefix(argument, "--fail-over="))
            return ck_fail(error, CK_ERROR_USAGE,
                           "--fail-over goes before the program\nIf it is the program's own, put "
                           "-- after the program.");
    }
    return true;
}

static bool read_criteria(const CkArgs *args, CkCriteria *criteria, GError **error)
{
    criteria->threshold = CK_VERDICT_DEFAULT_THRESHOLD;
    criteria->limit = INFINITY;
    if (!ck_args_double(args, "threshold", 0, &criteria->threshold, error) ||
        !ck_args_double(args, "fail-over", 0, &criteria->limit, error))
        return false;
    criteria->threshold = MIN(criteria->threshold, criteria->limit);
    return criteria->compares || !ck_args_has(args, "fail-over") ||
           ck_fail(error, CK_ERROR_USAGE, "--fail-over needs --baseline or " VERSUS);
}

static bool read_limits(const CkArgs *args, CkBenchRequest *request, GError **error)
{
    int64_t runs = CK_BENCH_DEFAULT_MAX_RUNS;
    if (!ck_args_int(args, "max-runs", 1, MOST_RUNS, &runs, error))
        return false;
    request->max_runs = (guint)runs;
    request->max_seconds = CK_BENCH_DEFAULT_MAX_SECONDS;
    const char *time = ck_args_value(args, "max-time");
    return !time || ck_parse_seconds(time, "--max-time", &request->max_seconds, error);
}

static bool read_pattern(const CkArgs *args, CkBenchOptions *options, GError **error)
{
    const char *regex = ck_args_value(args, "pattern");
    const char *unit = ck_args_value(args, "unit");
    if (!regex)
        return !unit || ck_fail(error, CK_ERROR_USAGE, "--unit needs --pattern");
    options->request.pattern = options->pattern = ck_time_pattern_new(regex, unit, error);
    return options->pattern != NULL;
}

bool ck_bench_options_read(CkContext *context, CkBenchOptions *options, GError **error)
{
    const CkArgs *args = context->args;
    CkBenchRequest *request = &options->request;
    if (!check_gate_position(args, error) || !split_commands(args, options->commands, error))
        return false;
    request->criteria.compares = options->commands[CK_BEFORE] || ck_args_has(args, "baseline");
    if (!read_criteria(args, &request->criteria, error) || !read_limits(args, request, error) ||
        !read_pattern(args, options, error))
        return false;
    request->all_gpus = ck_args_has(args, "all-gpus");
    request->gpu.purpose = options->purpose = g_strconcat("bench ", ck_args_operand(args, 0), NULL);
    if (!ck_cmd_gpu_wait(context, &request->gpu.wait_seconds, error))
        return false;
    request->launcher = options->launcher = ck_cmd_launcher(context, error);
    return options->launcher != NULL;
}

static bool names_missing_program(const CkArgs *args)
{
    for (guint i = 0; i < args->operands->len; i++) {
        const char *argument = ck_args_operand(args, i);
        const bool is_program = i == 0 || g_str_equal(ck_args_operand(args, i - 1), VERSUS);
        if (is_program && !ck_is_installed(argument) && !ck_is_file(argument))
            return true;
    }
    return false;
}

bool ck_bench_needs_tree(CkContext *context)
{
    static const char *const tree_options[] = {"baseline", "check", "build-dir", "source-dir",
                                               "preset"};
    for (size_t i = 0; i < G_N_ELEMENTS(tree_options); i++)
        if (ck_args_has(context->args, tree_options[i]))
            return true;
    const CkTree *tree = ck_context_tree(context, NULL);
    return tree && (ck_tree_is_configured(tree) || names_missing_program(context->args));
}
