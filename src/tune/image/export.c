#include "tune/image/export.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/signals.h"
#include "tune/image/export_record.h"

#include <sys/stat.h>
#include <unistd.h>

/* The tools work on plain names in a folder beside the target: they give a meaning to colons in
 * paths, and /tmp is seldom large enough. */
#define ARCHIVE "image.tar"

typedef struct {
    const CkEngine *engine;
    const char *image;   /* in the engine */
    const char *archive; /* or already saved */
    const char *dir;
} Export;

CkImageFormat ck_image_format_of(const char *path)
{
    if (g_str_has_suffix(path, ".tar") || g_str_has_suffix(path, ".tar.gz") ||
        g_str_has_suffix(path, ".tgz"))
        return CK_IMAGE_ARCHIVE;
    if (g_str_has_suffix(path, ".sqsh") || g_str_has_suffix(path, ".squashfs"))
        return CK_IMAGE_SQUASHFS;
    return g_str_has_suffix(path, ".sif") ? CK_IMAGE_SIF : CK_IMAGE_OTHER;
}

bool ck_image_export_check(const char *path, GError **error)
{
    const CkImageFormat format = ck_image_format_of(path);
    if (format == CK_IMAGE_OTHER)
        return ck_fail(error, CK_ERROR_USAGE,
                       "cannot export to %s: the name must end in .tar, .tar.gz, .sif or .sqsh",
                       path);
    if (format == CK_IMAGE_SIF && !ck_is_installed("apptainer"))
        return ck_fail(error, CK_ERROR_NOT_FOUND, "making a SIF needs apptainer on PATH");
    if (format == CK_IMAGE_SQUASHFS && !ck_is_installed("enroot") && !ck_is_installed("mksquashfs"))
        return ck_fail(error, CK_ERROR_NOT_FOUND,
                       "making a squashfs needs enroot, or mksquashfs 4.5 or later, on PATH");
    return ck_export_record_check(path, error);
}

/* Takes `proc`. */
static bool run_in(const Export *export, CkProc *proc, GError **error)
{
    g_autoptr(CkProc) owned = proc;
    ck_proc_set_dir(proc, export->dir);
    return ck_proc_run_quietly(proc, error);
}

static bool save(const Export *export, GError **error)
{
    CkProc *proc = export->engine ? ck_proc_new(export->engine->program, "save", "-o", ARCHIVE,
                                                export->image, NULL)
                                  : ck_proc_new("ln", "-s", export->archive, ARCHIVE, NULL);
    return run_in(export, proc, error);
}

/* enroot reads the image's variables from /etc/environment. */
static bool add_environment(const Export *export, const char *container, GError **error)
{
    g_autoptr(CkProc) inspect =
        ck_engine_command(export->engine, CK_ENGINE_QUERY, "image", "inspect", "--format",
                          "{{range .Config.Env}}{{println .}}{{end}}", export->image, NULL);
    g_autofree char *variables = ck_dry_run() ? g_strdup("") : ck_proc_capture(inspect, error);
    g_autofree char *file = g_build_filename(export->dir, "environment", NULL);
    g_autofree char *target = g_strconcat(container, ":/etc/environment", NULL);
    if (!variables || !ck_file_write(file, variables, -1, error))
        return false;
    if (!ck_dry_run() && chmod(file, 0644) != 0)
        return ck_fail_errno(error, "cannot write %s", file);
    return run_in(
        export,
        ck_engine_command(export->engine, CK_ENGINE_ACTION, "cp", "environment", target, NULL),
        error);
}

static bool squash_container(const Export *export, GError **error)
{
    const char *engine = export->engine->program;
    g_autofree char *name = g_strdup_printf("ck-tune-export-%08x", g_random_int());
    const bool flattened =
        run_in(export, ck_proc_new(engine, "create", "--name", name, export->image, "true", NULL),
               error) &&
        add_environment(export, name, error) &&
        run_in(export, ck_proc_new(engine, "export", "-o", ARCHIVE, name, NULL), error);
    CkProc *remove = ck_engine_command(export->engine, CK_ENGINE_ACTION, "rm", name, NULL);
    remove->cleans_up = true;
    run_in(export, remove, NULL);
    return flattened &&
           run_in(export,
                  ck_proc_new("sh", "-c",
                              "exec mksquashfs - image.sqsh -tar -all-root -root-mode 755 "
                              "-no-progress <" ARCHIVE,
                              NULL),
                  error);
}

static bool squash(const Export *export, GError **error)
{
    if (!ck_is_installed("enroot"))
        return squash_container(export, error);
    CkProc *import = ck_proc_new("enroot", "import", "-o", "image.sqsh", NULL);
    const char *image = export->image + (g_str_has_prefix(export->image, "sha256:") ? 7 : 0);
    ck_proc_addf(import, "%s://%s", export->engine->podman_command ? "podman" : "dockerd", image);
    return run_in(export, import, error);
}

/* Returns the name of the file that it made. */
static const char *make(const Export *export, const char *path, GError **error)
{
    const CkImageFormat format = ck_image_format_of(path);
    if (format == CK_IMAGE_SQUASHFS && export->engine)
        return squash(export, error) ? "image.sqsh" : NULL;
    if (!save(export, error))
        return NULL;
    if (g_str_has_suffix(path, ".tar"))
        return ARCHIVE;
    if (format == CK_IMAGE_ARCHIVE) {
        CkProc *gzip = ck_proc_new("gzip", "--fast", ARCHIVE, NULL);
        return run_in(export, gzip, error) ? ARCHIVE ".gz" : NULL;
    }
    CkProc *build = ck_proc_new("apptainer", "build", "image.sif", "docker-archive:" ARCHIVE, NULL);
    return run_in(export, build, error) ? "image.sif" : NULL;
}

/* Docker saves for the owner alone, whatever the umask. */
static bool publish(const char *dir, const char *name, const char *path, GError **error)
{
    g_autofree char *made = g_build_filename(dir, name, NULL);
    const mode_t mask = umask(0);
    umask(mask);
    return (chmod(made, 0666 & ~mask) == 0 && rename(made, path) == 0) ||
           ck_fail_errno(error, "cannot write %s", path);
}

static bool export_beside(Export export, const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *dir = g_build_filename(parent, ".ck-export-XXXXXX", NULL);
    export.dir = dir;
    if (!ck_image_export_check(path, error) || !ck_dir_make(parent, error))
        return false;
    if (ck_dry_run())
        return make(&export, path, error) != NULL;
    if (!g_mkdtemp(dir))
        return ck_fail_errno(error, "cannot write in %s", parent);
    ck_signals_hold();
    const char *name = make(&export, path, error);
    const bool exported = name && publish(dir, name, path, error);
    ck_remove_tree(dir, NULL);
    ck_signals_release();
    return exported;
}

bool ck_image_export(CkEngine *engine, const char *image, const char *path, GError **error)
{
    return ck_engine_probe(engine, error) &&
           export_beside((Export){.engine = engine, .image = image}, path, error);
}

bool ck_image_archive_to_sif(const char *archive, const char *path, GError **error)
{
    return export_beside((Export){.archive = archive}, path, error);
}

char *ck_image_export_all(CkEngine *engine, const char *tag, const GPtrArray *paths, GError **error)
{
    g_autofree char *id = ck_engine_image_id(engine, tag);
    if (!id) {
        ck_error_set(error, CK_ERROR_NOT_FOUND, "%s has no image %s", engine->program, tag);
        return NULL;
    }
    for (guint i = 0; i < paths->len; i++) {
        if (!ck_dry_run())
            ck_note("Exporting to %s", (const char *)paths->pdata[i]);
        if (!ck_image_export(engine, tag, paths->pdata[i], error))
            return NULL;
        ck_export_record_store(paths->pdata[i]);
    }
    return g_steal_pointer(&id);
}
