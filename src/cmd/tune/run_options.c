#include "cmd/gpu_wait.h"
#include "cmd/tune/files.h"
#include "cmd/tune/tune.h"
#include "slurm/sbatch_options.h"
#include "tune/image/contract.h"
#include "tune/run/image.h"

#include <math.h>

static void read_text(const CkArgs *args, const char *name, char **field)
{
    if (ck_args_has(args, name))
        ck_tuning_option_take(field, g_strdup(ck_args_value(args, name)));
}

static void read_arguments(const CkArgs *args, const char *name, GPtrArray *arguments)
{
    g_autoptr(GPtrArray) values = ck_args_values(args, name);
    if (values->len > 0)
        g_ptr_array_set_size(arguments, 0);
    for (guint i = 0; i < values->len; i++)
        g_ptr_array_add(arguments, g_strdup(values->pdata[i]));
}

static bool read_timeout(const CkArgs *args, int64_t *seconds, GError **error)
{
    const char *text = ck_args_value(args, "timeout");
    if (!text)
        return true;
    double limit = 0; /* A plain 0 lifts the limit of an earlier run. */
    if (!g_str_equal(text, "0") && !ck_parse_seconds(text, "--timeout", &limit, error))
        return false;
    *seconds = (int64_t)ceil(limit);
    return true;
}

static bool read_runtime(CkContext *context, CkTuningOptions *options, GError **error)
{
    const CkArgs *args = context->args;
    read_text(args, "image", &options->image);
    read_text(args, "tensile", &options->tensile);
    read_text(args, "client", &options->client);
    read_arguments(args, "container-arg", options->container_args);
    read_arguments(args, "tensile-arg", options->tensile_args);
    if (!options->image && !options->tensile)
        options->image = g_strdup(CK_TUNE_DEFAULT_IMAGE);

    const char *engine = options->engine ?: ck_settings_get(context->settings, CK_SETTING_ENGINE);
    int runtime = options->tensile  ? CK_RUNTIME_NONE
                  : options->engine ? (int)options->runtime
                                    : (int)ck_tuning_image_runtime(options->image, engine);
    if (!ck_args_choice(args, "runtime", &runtime, error))
        return false;
    options->runtime = (CkRuntime)runtime;
    if ((runtime == CK_RUNTIME_NONE) != (options->tensile != NULL))
        return ck_fail(error, CK_ERROR_USAGE,
                       "--tensile PATH goes with the runtime none, and only that");
    if (options->client && !options->tensile)
        return ck_fail(error, CK_ERROR_USAGE, "--client needs --tensile: an image has its own");

    if (ck_runtime_is_engine(options->runtime) && (!engine || ck_args_has(args, "runtime")))
        engine = ck_runtime_names[runtime];
    else if (!engine) /* to export from */
        engine = ck_runtime_names[ck_tuning_image_runtime(CK_TUNE_DEFAULT_IMAGE, NULL)];
    ck_tuning_option_take(&options->engine, g_strdup(engine));
    return true;
}

static bool read_sbatch_args(const CkArgs *args, GPtrArray *arguments, GError **error)
{
    g_autoptr(GPtrArray) values = ck_args_values(args, "sbatch");
    if (values->len > 0 || args->operands->len > 2)
        g_ptr_array_set_size(arguments, 0);
    for (guint i = 0; i < values->len; i++) {
        g_auto(GStrv) parts = NULL;
        if (!g_shell_parse_argv(values->pdata[i], NULL, &parts, NULL) || *parts[0] != '-')
            return ck_fail(error, CK_ERROR_USAGE, "--sbatch: '%s' is not a list of options",
                           (const char *)values->pdata[i]);
        for (char **part = parts; *part; part++)
            g_ptr_array_add(arguments, g_strdup(*part));
    }
    if (args->operands->len > 2 && args->before_dashes != 2)
        return ck_fail(error, CK_ERROR_USAGE, "unexpected argument '%s'", ck_args_operand(args, 2));
    for (guint i = 2; i < args->operands->len; i++)
        g_ptr_array_add(arguments, g_strdup(ck_args_operand(args, i)));
    return ck_sbatch_check(arguments, error);
}

static void read_setting(const CkContext *context, const char *name, CkSetting setting,
                         char **field)
{
    if (!*field || ck_args_has(context->args, name))
        ck_tuning_option_take(field, g_strdup(ck_context_value(context, name, setting).text));
}

static bool read_slurm(const CkContext *context, CkTuningOptions *options, GError **error)
{
    static const char *const names[] = {"partition", "account",    "time", "gres",
                                        "cpus",      "max-submit", "poll", "sbatch"};
    const CkArgs *args = context->args;
    options->slurm = ck_args_has(args, "slurm") || (options->slurm && !ck_args_has(args, "local"));
    if (!options->slurm) {
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            if (ck_args_has(args, names[i]))
                return ck_fail(error, CK_ERROR_USAGE, "--%s needs --slurm", names[i]);
        return args->operands->len == 2 ||
               ck_fail(error, CK_ERROR_USAGE, "unexpected argument '%s'", ck_args_operand(args, 2));
    }
    if (ck_args_has(args, "gpus"))
        return ck_fail(error, CK_ERROR_USAGE, "--gpus picks this machine's; with Slurm use --gres");
    read_setting(context, "partition", CK_SETTING_SLURM_PARTITION, &options->partition);
    read_setting(context, "account", CK_SETTING_SLURM_ACCOUNT, &options->account);
    read_setting(context, "time", CK_SETTING_SLURM_TIME, &options->time);
    read_text(args, "gres", &options->gres);
    double poll = (double)options->poll_ms / 1000;
    if (!ck_args_double(args, "poll", 0.1, &poll, error))
        return false;
    options->poll_ms = (int64_t)(MIN(poll, 86400) * 1000);
    if (!read_sbatch_args(args, options->sbatch_args, error))
        return false;
    const char *cluster = ck_sbatch_value(options->sbatch_args, CK_SBATCH_CLUSTERS);
    if (cluster || !options->cluster)
        ck_tuning_option_take(&options->cluster, g_strdup(cluster ?: ""));
    return ck_args_int(args, "cpus", 1, 65535, &options->cpus, error) &&
           ck_args_int(args, "max-submit", 1, G_MAXINT, &options->max_submit, error);
}

static bool read_limits(CkContext *context, CkTuningOptions *options, GError **error)
{
    const CkArgs *args = context->args;
    if (!ck_args_int(args, "retries", 0, 1000, &options->retries, error) ||
        !ck_args_int(args, "jobs", 1, 100000, &options->throttle, error) ||
        !ck_args_int(args, "throttle", 1, 100000, &options->throttle, error))
        return false;
    return read_timeout(args, &options->timeout, error) &&
           ck_cmd_gpu_wait(context, &options->gpu_wait, error);
}

CkTuningOptions *ck_tune_read_options(CkContext *context, const CkTuning *tuning, GError **error)
{
    const CkArgs *args = context->args;
    if (!ck_context_settings(context, error) ||
        !ck_args_exclusive(args, error, "image", "tensile", NULL) ||
        !ck_args_exclusive(args, error, "slurm", "local", NULL))
        return NULL;
    const bool afresh = ck_args_has(args, "image") || ck_args_has(args, "tensile");
    g_autoptr(CkTuningOptions) options =
        afresh ? ck_tuning_options_new() : ck_tuning_options_load(tuning, error);
    if (!options)
        return NULL;
    options->partial = ck_args_has(args, "partial");
    read_text(args, "gpus", &options->gpus);
    if (!read_runtime(context, options, error) || !read_slurm(context, options, error))
        return NULL;
    if (!read_limits(context, options, error) ||
        !ck_merge_options_read(args, &options->merge, error))
        return NULL;
    if (options->merge.force && tuning->by_kernels) {
        ck_error_set(error, CK_ERROR_USAGE,
                     "--force would let the last task's kernels win, however slow\n"
                     "Leave it out of a run that is split by kernels.");
        return NULL;
    }
    return g_steal_pointer(&options);
}
