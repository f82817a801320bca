#include "tune/run/image.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/message.h"
#include "base/path.h"
#include "format/json.h"
#include "tune/image/export.h"
#include "tune/run/build_products.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOADED_FORMAT = 1,
    KEY_LENGTH = 12
};

/* A folder is an Apptainer sandbox. One that merely has the name of an image is not. */
static bool is_sandbox(const char *image)
{
    return ck_dir_has(image, ".singularity.d") || ck_dir_has(image, "Tensile/bin/run.sh");
}

static bool names_a_file(const char *image)
{
    return ck_image_format_of(image) != CK_IMAGE_OTHER || *image == '/' || *image == '.' ||
           is_sandbox(image);
}

CkRuntime ck_tuning_image_runtime(const char *image, const char *engine)
{
    if (ck_image_format_of(image) == CK_IMAGE_SIF || is_sandbox(image))
        return CK_RUNTIME_APPTAINER;
    if (ck_image_format_of(image) == CK_IMAGE_SQUASHFS)
        return CK_RUNTIME_PYXIS;
    g_autoptr(CkEngine) found = ck_engine_find(engine, NULL);
    return found && strstr(found->program, "podman") ? CK_RUNTIME_PODMAN : CK_RUNTIME_DOCKER;
}

static bool check_program(char **path, const char *option, GError **error)
{
    if (!ck_is_file(*path) || access(*path, X_OK) != 0)
        return ck_fail(error, CK_ERROR_NOT_FOUND, "%s: %s is not a program", option, *path);
    ck_tuning_option_take(path, g_canonicalize_filename(*path, NULL));
    return true;
}

static bool resolve_tensile(CkTuningOptions *options, GError **error)
{
    static const char *const places[] = {"Tensile/bin/Tensile", "bin/Tensile",
                                         "tensilelite/Tensile/bin/Tensile", "Tensile"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (ck_dir_has(options->tensile, places[i]))
            ck_tuning_option_take(&options->tensile,
                                  g_build_filename(options->tensile, places[i], NULL));
    if (!check_program(&options->tensile, "--tensile", error))
        return false;
    if (!options->client && !ck_build_find_client(options->tensile, &options->client, error))
        return false;
    if (options->client && !check_program(&options->client, "--client", error))
        return false;
    return options->module ||
           ck_build_find_module(options->tensile, options->client, &options->module, error);
}

static bool resolve_file(CkTuningOptions *options, GError **error)
{
    if (access(options->image, R_OK) != 0)
        return ck_fail_errno(error, "cannot read the image %s", options->image);
    const CkImageFormat format = ck_image_format_of(options->image);
    const bool suits = ck_runtime_is_engine(options->runtime)
                           ? format <= CK_IMAGE_ARCHIVE && ck_is_file(options->image)
                           : options->runtime == CK_RUNTIME_APPTAINER || format != CK_IMAGE_ARCHIVE;
    if (!suits || (options->runtime == CK_RUNTIME_PYXIS && format == CK_IMAGE_SIF))
        return ck_fail(error, CK_ERROR_USAGE, "the runtime %s cannot run %s",
                       ck_runtime_names[options->runtime], options->image);
    ck_tuning_option_take(&options->image, ck_path_resolve(options->image, NULL));
    ck_tuning_option_take(&options->image_file, g_strdup(options->image));
    ck_tuning_option_take(&options->image_id, NULL);
    return true;
}

static bool resolve_name(CkTuningOptions *options, GError **error)
{
    g_autoptr(CkEngine) engine = ck_engine_find(options->engine, error);
    if (!engine || !ck_engine_probe(engine, error))
        return false;
    ck_tuning_option_take(&options->image_id, ck_engine_image_id(engine, options->image));
    ck_tuning_option_take(&options->image_file, NULL);
    return options->image_id ||
           ck_fail(error, CK_ERROR_NOT_FOUND,
                   "%s has no image %s\n"
                   "Build one with 'ck tune image' or pull it, then name it with --image. "
                   "--tensile PATH runs without a container.",
                   engine->program, options->image);
}

/* With Slurm, only the nodes need have the runtime. */
static bool check_runtime_is_here(const CkTuningOptions *options, GError **error)
{
    if (options->runtime == CK_RUNTIME_PYXIS)
        return ck_fail(error, CK_ERROR_USAGE, "Pyxis runs only under Slurm: add --slurm");
    if (options->runtime == CK_RUNTIME_APPTAINER) {
        return ck_is_installed("apptainer") ||
               ck_fail(error, CK_ERROR_NOT_FOUND, "apptainer is not installed, or not on PATH");
    }
    g_autoptr(CkEngine) engine = ck_engine_find(options->engine, error);
    return engine && ck_engine_probe(engine, error);
}

bool ck_tuning_image_resolve(CkTuningOptions *options, GError **error)
{
    if (options->runtime == CK_RUNTIME_NONE)
        return resolve_tensile(options, error);
    return (options->slurm || check_runtime_is_here(options, error)) &&
           (names_a_file(options->image) ? resolve_file : resolve_name)(options, error);
}

/* Tells one content of the image from another, without reading gigabytes. */
static char *image_key(const CkTuningOptions *options)
{
    if (options->image_id) {
        const char *colon = strchr(options->image_id, ':');
        return g_strndup(colon ? colon + 1 : options->image_id, KEY_LENGTH);
    }
    struct stat info = {0};
    stat(options->image, &info);
    g_autofree char *facts =
        g_strdup_printf("%s %jd %jd.%ld", options->image, (intmax_t)info.st_size,
                        (intmax_t)info.st_mtime, info.st_mtim.tv_nsec);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts, -1);
    return g_strndup(digest, KEY_LENGTH);
}

/* NULL when the tasks can use the image as it is. */
static const char *extension_needed(const CkTuningOptions *options)
{
    if (options->runtime == CK_RUNTIME_NONE)
        return NULL;
    if (options->runtime == CK_RUNTIME_APPTAINER)
        return options->image_id || ck_image_format_of(options->image) == CK_IMAGE_ARCHIVE ? "sif"
                                                                                           : NULL;
    if (!options->image_id || !options->slurm)
        return NULL;
    return options->runtime == CK_RUNTIME_PYXIS ? "sqsh" : "tar";
}

static bool export_image(const CkTuningOptions *options, GError **error)
{
    if (!options->image_id)
        return ck_image_archive_to_sif(options->image, options->image_file, error);
    g_autoptr(CkEngine) engine = ck_engine_find(options->engine, error);
    return engine && ck_image_export(engine, options->image_id, options->image_file, error);
}

bool ck_tuning_image_stage(const CkTuning *tuning, CkTuningOptions *options, GError **error)
{
    const char *extension = extension_needed(options);
    if (!extension)
        return true;
    g_autofree char *key = image_key(options);
    ck_tuning_option_take(&options->image_file,
                          g_strdup_printf("%s/Image/%s.%s", tuning->dir, key, extension));
    if (ck_is_file(options->image_file))
        return true;
    if (!ck_dry_run())
        ck_note("Exporting %s to %s", options->image, options->image_file);
    return export_image(options, error) && ck_file_sync(options->image_file, error);
}

/* Both engines end with "Loaded image...: NAME". */
static char *load_archive(const CkEngine *engine, const char *archive, GError **error)
{
    g_auto(CkFd) input = open(archive, O_RDONLY | O_CLOEXEC);
    if (input < 0) {
        ck_error_set_errno(error, "cannot read the image %s", archive);
        return NULL;
    }
    /* Some builds of Podman cannot read a compressed one. */
    g_autoptr(CkProc) load =
        g_str_has_suffix(archive, "gz")
            ? ck_proc_new("sh", "-c", "gzip -dc | \"$0\" load --quiet", engine->program, NULL)
            : ck_proc_new(engine->program, "load", "--quiet", NULL);
    load->fds[0] = input;
    g_autofree char *output = ck_proc_capture(load, error);
    if (!output)
        return NULL;
    const char *name = strrchr(g_strchomp(output), ' ');
    char *id = name ? ck_engine_image_id(engine, name + 1) : NULL;
    if (!id)
        ck_error_set(error, CK_ERROR_FAILED, "%s loaded no image from %s", engine->program,
                     archive);
    return id;
}

char *ck_tuning_image_load(const CkTuning *tuning, const CkTuningOptions *options,
                           const CkEngine *engine, GError **error)
{
    if (!options->image_file || ck_dry_run())
        return g_strdup(options->image_id ?: options->image);
    char *id = options->image_id ? ck_engine_image_id(engine, options->image_id) : NULL;
    if (id)
        return id;

    /* The tasks on one machine take turns, so that only the first loads it. */
    g_autofree char *key = image_key(options);
    g_autofree char *note =
        ck_tuning_state_path(tuning, "loaded-%s-%s.json", key, g_get_host_name());
    g_autofree char *lock_path = g_strconcat(note, ".lock", NULL);
    g_auto(CkFd) lock = -1;
    ck_lock_take(lock_path, NULL, &lock, NULL);
    g_autoptr(CkJson) known = ck_json_load_stored(note, LOADED_FORMAT, NULL);
    if (ck_json_string(known, "id") &&
        (id = ck_engine_image_id(engine, ck_json_string(known, "id"))))
        return id;
    id = load_archive(engine, options->image_file, error);
    g_autoptr(CkJson) json = ck_json_new_stored(LOADED_FORMAT);
    ck_json_add_string(json, "id", id);
    ck_json_save(json, note, NULL);
    return id;
}
