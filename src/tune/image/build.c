#include "tune/image/build.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/path.h"
#include "base/signals.h"
#include "tune/image/containerfile.h"
#include "tune/image/contract.h"
#include "tune/image/copy.h"

#include <sys/stat.h>
#include <unistd.h>

/* Takes `proc`. */
static bool run(CkProc *proc, GError **error)
{
    g_autoptr(CkProc) owned = proc;
    return ck_proc_run_quietly(proc, error);
}

static bool copy_tree(CkSourceFilter *filter, const char *from, const char *context,
                      const char *name, GError **error)
{
    g_autofree char *to = g_build_filename(context, name, NULL);
    return ck_source_copy(filter, from, to, error);
}

static bool make_executable(const char *context, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(context, name, NULL);
    return chmod(path, 0755) == 0 || ck_fail_errno(error, "cannot make %s executable", path);
}

static bool write_file(const char *context, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(context, name, NULL);
    g_autofree char *dir = g_path_get_dirname(path);
    return ck_dir_make(dir, error) && ck_file_write(path, text, -1, error);
}

static bool add_client(const CkImageRecipe *recipe, const CkImageSource *source,
                       CkSourceFilter *filter, const char *context, GError **error)
{
    if (!recipe->client_command) {
        g_autofree char *client = g_build_filename(context, CK_CONTEXT_CLIENT, NULL);
        return ck_file_copy(recipe->client, client, error) &&
               make_executable(context, CK_CONTEXT_CLIENT, error);
    }
    /* A client or module that lay in the source must not pass for one that the command built. */
    return copy_tree(filter, source->tree, context, CK_CONTEXT_SOURCE, error) &&
           run(ck_proc_new("find", context, "!", "-type", "d", "(", "-name", "tensile_client", "-o",
                           "-name", CK_TUNE_LITE_CLIENT, "-o", "-name", "rocisa.*so", "-o", "-name",
                           "_rocisa.*so", ")", "-delete", NULL),
               error);
}

static bool add_scripts(const char *context, const char *tensile, const char *requirements,
                        GError **error)
{
    const char *module_script = ck_dir_has(tensile, "../rocisa") ? ck_python_module_script : "";
    if (!write_file(context, CK_CONTEXT_PYTHON "/module.sh", module_script, error))
        return false;
    return write_file(context, CK_CONTEXT_PYTHON "/requirements.txt", requirements, error) &&
           write_file(context, CK_CONTEXT_PYTHON "/install.sh", ck_python_install_script, error) &&
           write_file(context, CK_CONTEXT_ENTRY_POINT, ck_entry_point_script, error) &&
           make_executable(context, CK_CONTEXT_ENTRY_POINT, error);
}

static char *read_requirements(const CkImageRecipe *recipe, const char *tensile, GError **error)
{
    g_autofree char *own = ck_image_source_find_requirements(tensile);
    if (recipe->requirements || own)
        return ck_file_read_text(recipe->requirements ?: own, CK_MIB, error);
    /* Older releases list none, and need these. */
    g_autofree char *program = g_build_filename(tensile, "bin", "Tensile", NULL);
    return g_strdup(ck_file_is_python_script(program) ? "pyyaml\nmsgpack\njoblib\n" : "");
}

static bool check_not_ignored(const CkImageRecipe *recipe, CkSourceFilter *filter,
                              const char *tensile, GError **error)
{
    g_autofree char *program = g_build_filename(tensile, "bin", "Tensile", NULL);
    if (ck_source_filter_ignores(filter, program))
        return ck_fail(error, CK_ERROR_FAILED,
                       "git ignores %s, and what it ignores stays out of the image\n"
                       "Name that Tensile folder itself with --source, or track it with git.",
                       program);
    g_autofree char *list = ck_image_source_find_requirements(tensile);
    if (!list || recipe->requirements)
        return true;
    if (!ck_source_filter_ask_about(filter, list, error))
        return false;
    if (ck_source_filter_ignores(filter, list))
        return ck_fail(error, CK_ERROR_FAILED,
                       "git ignores %s, and what it ignores stays out of the image\n"
                       "If it holds no secret, name it with --requirements.",
                       list);
    return true;
}

/* Tasks run as their user, who must be able to read all of it. */
static bool fill_context(const CkImageRecipe *recipe, const CkImageSource *source,
                         const char *scratch, const char *context, GError **error)
{
    g_autofree char *tensile = ck_image_source_find_tensile(source, recipe->subdir, error);
    g_autofree char *requirements = tensile ? read_requirements(recipe, tensile, error) : NULL;
    if (!requirements || ck_dry_run())
        return requirements != NULL;
    g_autoptr(CkSourceFilter) filter =
        ck_source_filter_new(source->is_checkout ? NULL : source->tree, scratch, error);
    if (!filter || !check_not_ignored(recipe, filter, tensile, error))
        return false;
    if (!copy_tree(filter, tensile, context, CK_CONTEXT_TENSILE, error) ||
        !make_executable(context, CK_CONTEXT_TENSILE "/bin/Tensile", error))
        return false;
    if (!add_client(recipe, source, filter, context, error) ||
        !add_scripts(context, tensile, requirements, error))
        return false;
    return run(ck_proc_new("chmod", "-R", "u+w,a+rX", context, NULL), error);
}

static bool run_engine(const CkEngine *engine, const CkImageRecipe *recipe, const char *context,
                       GError **error)
{
    g_autoptr(CkProc) build =
        ck_proc_new(engine->program, "build", "--force-rm", "--tag", recipe->tag, "--file", NULL);
    ck_proc_addf(build, "%s/Containerfile", context);
    ck_proc_add_all(build, recipe->engine_args);
    ck_proc_add(build, context, NULL);
    build->fds[0] = CK_PROC_DEV_NULL;
    build->fds[1] = STDERR_FILENO;
    if (ck_proc_run(build, error))
        return true;
    g_prefix_error(error, "the image was not built: ");
    return false;
}

static CkBuiltImage *build_in(const char *scratch, const CkEngine *engine,
                              const CkImageRecipe *recipe, GError **error)
{
    g_autofree char *checkout = g_build_filename(scratch, "checkout", NULL);
    g_autofree char *context = g_build_filename(scratch, "context", NULL);
    g_autoptr(CkImageSource) source =
        ck_image_source_get(recipe->source, recipe->ref, checkout, error);
    if (!source || (source->tree && !fill_context(recipe, source, scratch, context, error)))
        return NULL;
    g_autoptr(CkBuiltImage) image = g_new(CkBuiltImage, 1);
    *image = (CkBuiltImage){
        .containerfile =
            ck_containerfile(recipe->base, source, recipe->ref, recipe->client_command),
        .commit = g_strdup(source->commit),
        .dirty = source->dirty,
    };
    if (!write_file(context, "Containerfile", image->containerfile, error))
        return NULL;
    if (!ck_dry_run() && !run_engine(engine, recipe, context, error))
        return NULL;
    return g_steal_pointer(&image);
}

static bool check_recipe(const CkImageRecipe *recipe, GError **error)
{
    const size_t plain = strspn(recipe->base, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./:@[]");
    if (!g_ascii_isalnum(*recipe->base) || recipe->base[plain])
        return ck_fail(error, CK_ERROR_USAGE, "--base: '%s' is not the name of an image",
                       recipe->base);
    return !recipe->client || ck_is_file(recipe->client) ||
           ck_fail(error, CK_ERROR_NOT_FOUND, "--client: %s is not a file", recipe->client);
}

CkBuiltImage *ck_image_build(const CkEngine *engine, const CkImageRecipe *recipe, GError **error)
{
    if (!check_recipe(recipe, error))
        return NULL;
    if (ck_dry_run())
        return build_in(g_get_tmp_dir(), engine, recipe, error);
    g_autofree char *scratch = g_dir_make_tmp("ck-tune-image-XXXXXX", error);
    if (!scratch)
        return NULL;
    ck_signals_hold();
    CkBuiltImage *image = build_in(scratch, engine, recipe, error);
    ck_remove_tree(scratch, NULL);
    ck_signals_release();
    return image;
}

void ck_built_image_free(CkBuiltImage *image)
{
    g_free(image->containerfile);
    g_free(image->commit);
    g_free(image);
}
