#include "tune/run/options.h"

#include "format/json.h"

enum {
    OPTIONS_FORMAT = 1,
    DEFAULT_RETRIES = 2
};

const char *const ck_runtime_names[] = {"docker", "podman", "apptainer", "pyxis", "none", NULL};

/* Exactly one of the pointers is set. */
typedef struct {
    const char *key;
    char **text;
    GPtrArray **list;
    int64_t *number;
    bool *flag;
} Field;

static void each_field(CkTuningOptions *options, void (*visit)(const Field *, CkJson *),
                       CkJson *json)
{
    const Field fields[] = {
        {"engine", .text = &options->engine},
        {"image", .text = &options->image},
        {"image_id", .text = &options->image_id},
        {"image_file", .text = &options->image_file},
        {"tensile", .text = &options->tensile},
        {"client", .text = &options->client},
        {"module", .text = &options->module},
        {"container_args", .list = &options->container_args},
        {"tensile_args", .list = &options->tensile_args},
        {"retries", .number = &options->retries},
        {"timeout", .number = &options->timeout},
        {"throttle", .number = &options->throttle},
        {"gpus", .text = &options->gpus},
        {"gpu_wait", .number = &options->gpu_wait},
        {"slurm", .flag = &options->slurm},
        {"cluster", .text = &options->cluster},
        {"partition", .text = &options->partition},
        {"account", .text = &options->account},
        {"time", .text = &options->time},
        {"gres", .text = &options->gres},
        {"cpus", .number = &options->cpus},
        {"max_submit", .number = &options->max_submit},
        {"poll_ms", .number = &options->poll_ms},
        {"sbatch_args", .list = &options->sbatch_args},
        {"program", .text = &options->program},
        {"first_batch", .number = &options->first_batch},
        {"force", .flag = &options->merge.force},
        {"no_trim", .flag = &options->merge.no_trim},
        {"tags", .flag = &options->merge.tags},
        {"partial", .flag = &options->partial},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        visit(&fields[i], json);
}

static void read_field(const Field *field, CkJson *json)
{
    const CkJson *value = ck_json_get(json, field->key);
    if (field->text)
        *field->text = g_strdup(ck_json_string(value, NULL));
    if (field->number)
        *field->number = MAX(ck_json_int(value, NULL, *field->number), 0);
    if (field->flag)
        *field->flag = ck_json_bool(value, NULL);
    if (field->list)
        *field->list = ck_json_strings(value, NULL);
}

static void write_field(const Field *field, CkJson *json)
{
    if (field->text)
        ck_json_add_string(json, field->key, *field->text);
    else if (field->list)
        ck_json_add_strings(json, field->key, *field->list);
    else if (field->number)
        ck_json_add_int(json, field->key, *field->number);
    else
        ck_json_add_bool(json, field->key, *field->flag);
}

static void free_field(const Field *field, CkJson *json G_GNUC_UNUSED)
{
    if (field->text)
        g_free(*field->text);
    if (field->list)
        g_ptr_array_unref(*field->list);
}

static CkTuningOptions *from_json(CkJson *json)
{
    CkTuningOptions *options = g_new0(CkTuningOptions, 1);
    options->retries = DEFAULT_RETRIES;
    each_field(options, read_field, json);
    options->tuner = ck_identity_read(json);
    for (CkRuntime runtime = 0; ck_runtime_names[runtime]; runtime++)
        if (g_strcmp0(ck_json_string(json, "runtime"), ck_runtime_names[runtime]) == 0)
            options->runtime = runtime;
    return options;
}

CkTuningOptions *ck_tuning_options_new(void)
{
    return from_json(NULL);
}

CkTuningOptions *ck_tuning_options_load(const CkTuning *tuning, GError **error)
{
    g_autofree char *path = ck_tuning_state_path(tuning, "options.json");
    g_autoptr(CkJson) json = NULL;
    return ck_tuning_load_record(path, OPTIONS_FORMAT, &json, error) ? from_json(json) : NULL;
}

bool ck_tuning_options_save(const CkTuningOptions *options, const CkTuning *tuning, GError **error)
{
    g_autoptr(CkJson) json = ck_json_new_stored(OPTIONS_FORMAT);
    ck_json_add_string(json, "runtime", ck_runtime_names[options->runtime]);
    CkTuningOptions borrowed = *options;
    each_field(&borrowed, write_field, json);
    ck_identity_write(&options->tuner, json);
    g_autofree char *path = ck_tuning_state_path(tuning, "options.json");
    return ck_tuning_store(json, path, error);
}

void ck_tuning_options_free(CkTuningOptions *options)
{
    each_field(options, free_field, NULL);
    ck_identity_clear(&options->tuner);
    g_free(options);
}
