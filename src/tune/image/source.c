#include "tune/image/source.h"

#include "base/dry_run.h"
#include "base/path.h"
#include "project/git.h"
#include "project/git_source.h"

static bool take_commit(CkImageSource *source, const char *location, const char *ref,
                        const char *scratch, GError **error)
{
    g_autoptr(CkGitSource) git = ck_git_source_new(location, ref, error);
    if (!git)
        return false;
    if (!ck_dry_run()) {
        if (!ck_git_source_check_out(git, scratch, error) ||
            !ck_git_source_add_submodules(git, scratch, error))
            return false;
        source->tree = g_build_filename(scratch, git->prefix, NULL);
    }
    source->is_checkout = true;
    source->origin = g_strdup(git->origin);
    source->commit = g_strdup(git->commit);
    return true;
}

static void take_folder(CkImageSource *source, const char *location)
{
    source->origin = ck_path_resolve(location, NULL);
    source->tree = g_strdup(source->origin);
    source->commit = ck_git_commit_of(source->tree);
    if (!source->commit)
        return;
    g_autofree char *changes =
        ck_git_ask(source->tree, "--no-optional-locks", "status", "--porcelain", ".", NULL);
    source->dirty = changes && *changes;
}

CkImageSource *ck_image_source_get(const char *location, const char *ref, const char *scratch,
                                   GError **error)
{
    g_autoptr(CkImageSource) source = g_new0(CkImageSource, 1);
    if (ck_git_source_is_plain_folder(location, ref))
        take_folder(source, location);
    else if (!take_commit(source, location, ref, scratch, error))
        return NULL;
    return g_steal_pointer(&source);
}

void ck_image_source_free(CkImageSource *source)
{
    g_free(source->origin);
    g_free(source->commit);
    g_free(source->tree);
    g_free(source);
}

char *ck_image_source_find_tensile(const CkImageSource *source, const char *subdir, GError **error)
{
    static const char *const places[] = {"Tensile", ".", "shared/tensile/Tensile",
                                         "tensilelite/Tensile"};
    g_autofree char *start = g_build_filename(source->tree, subdir, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *dir = ck_path_resolve(places[i], start);
        g_autofree char *program = g_build_filename(dir, "bin", "Tensile", NULL);
        if (ck_is_file(program))
            return g_steal_pointer(&dir);
    }
    ck_error_set(error, CK_ERROR_NOT_FOUND,
                 "found no Tensile/bin/Tensile in %s%s%s\n"
                 "Name the folder that holds it with --subdir.",
                 source->origin, subdir ? ", under " : "", subdir ?: "");
    return NULL;
}

char *ck_image_source_find_requirements(const char *tensile_dir)
{
    g_autofree char *parent = g_path_get_dirname(tensile_dir);
    g_autofree char *inside = g_build_filename(tensile_dir, "requirements.txt", NULL);
    g_autofree char *beside = g_build_filename(parent, "requirements.txt", NULL);
    if (ck_is_file(beside) && g_str_has_suffix(tensile_dir, "/Tensile"))
        return g_steal_pointer(&beside);
    return ck_is_file(inside) ? g_steal_pointer(&inside) : NULL;
}
