#include "container/home.h"

#include "base/dry_run.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "container/inventory.h"
#include "container/layout.h"
#include "container/state.h"
#include "host/gpu_lock.h"

#include <unistd.h>

#define SHARED_HOME "home"
/* After a home's name: a file that holds the path of the shared home that it starts from. */
#define ORIGIN_SUFFIX ".copy-from"

/* The main work tree, or a bare repository. */
static char *find_repository(const char *root)
{
    g_autoptr(CkGit) git = ck_git_open(root);
    g_autofree char *home = ck_path_resolve(g_get_home_dir(), NULL);
    /* Projects below a home that is under version control have nothing in common. */
    if (!git->top || ck_path_below(home, git->top) || !ck_trust_git_dirs(git))
        return g_strdup(root);
    return g_str_has_suffix(git->common_dir, "/.git") ? g_path_get_dirname(git->common_dir)
                                                      : g_strdup(git->common_dir);
}

char *ck_home_dir(const char *root)
{
    g_autofree char *repository = find_repository(root);
    g_autofree char *homes = ck_state_path("homes");
    g_autofree char *name = g_path_get_basename(repository);
    g_autofree char *hash = ck_text_hash((const char *const[]){repository}, 1, 16);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-", '_');
    return g_strdup_printf("%s/%.64s-%s", homes, name, hash);
}

static bool make_homes(GError **error)
{
    g_autofree char *homes = ck_state_path("homes");
    return g_mkdir_with_parents(homes, 0700) == 0 ||
           ck_fail_errno(error, "cannot make the folder %s", homes);
}

bool ck_home_hand_down(const CkContainer *container, GError **error)
{
    const char *used = ck_container_mounted_at(container, CK_INSIDE_HOME);
    g_autofree char *shared = ck_state_path(SHARED_HOME);
    if (ck_dry_run() || container->maker != CK_MADE_BY_CK || g_strcmp0(used, shared) != 0 ||
        !ck_is_dir(container->checkout))
        return true;
    g_autofree char *home = ck_home_dir(container->checkout);
    g_autofree char *origin = g_strconcat(home, ORIGIN_SUFFIX, NULL);
    return ck_is_dir(home) || (make_homes(error) && ck_file_write(origin, "", 0, error));
}

/* Under another name until it is whole. If another ck was quicker, its copy stands. */
static bool copy_home(const char *shared, const char *home, GError **error)
{
    ck_note("This repository gets a home of its own, as a copy of %s", shared);
    g_autofree char *partial = g_strdup_printf("%s.partial-%08x", home, g_random_int());
    g_autoptr(CkProc) copy = ck_proc_new("cp", "-a", "--reflink=auto", "--", shared, partial, NULL);
    g_autoptr(GError) failure = NULL;
    ck_signals_hold();
    const bool whole = ck_proc_run_quietly(copy, &failure);
    /* What root made there may be closed to the user, and was in the container too. */
    const bool usable =
        whole || (ck_is_dir(partial) && !ck_signals_caught() &&
                  !strstr(failure->message, "No space") && !strstr(failure->message, "quota"));
    if (!usable || rename(partial, home) != 0)
        ck_remove_tree(partial, NULL);
    ck_signals_release();
    if (!usable) {
        g_propagate_prefixed_error(error, g_steal_pointer(&failure), "cannot copy %s: ", shared);
        ck_error_hint(error, "To start with an empty home: mkdir %s", home);
        return false;
    }
    if (!whole)
        ck_warn("some files are only in %s: %s", shared, failure->message);
    return true;
}

/* So that commits made inside carry the user's name. Nothing else is copied: the rest of a git
 * configuration may hold credentials, or name programs that the image lacks. */
static void copy_git_identity(const char *home)
{
    static const char *const keys[] = {"user.name", "user.email"};
    g_autofree char *config = g_build_filename(home, ".gitconfig", NULL);
    /* Code in a container may have left a link there, which git would write through. */
    const bool wanted = !ck_is_file(config) && !g_file_test(config, G_FILE_TEST_IS_SYMLINK);
    for (size_t i = 0; wanted && i < G_N_ELEMENTS(keys); i++) {
        g_autoptr(CkProc) get =
            ck_git_command(".", "config", "--global", "--includes", keys[i], NULL);
        g_autofree char *value = ck_proc_capture(get, NULL);
        if (!value)
            return;
        g_autoptr(CkProc) set =
            ck_git_command(".", "config", "--file", config, keys[i], g_strchomp(value), NULL);
        ck_proc_run_quietly(set, NULL);
    }
}

static bool has_users_files(const char *shared)
{
    g_autoptr(GPtrArray) names = ck_dir_list(shared, NULL);
    const char *locks = ck_path_below(CK_GPU_LOCKS_INSIDE, CK_INSIDE_HOME);
    return names && names->len > (ck_strings_contain(names, locks) ? 1 : 0);
}

static bool start_home(const CkSpec *spec, const char *home, GError **error)
{
    g_autofree char *shared = ck_state_path(SHARED_HOME);
    if (!has_users_files(shared))
        return true;
    g_autoptr(GPtrArray) containers = ck_inventory_list(spec->engine, NULL, error);
    if (!containers)
        return false;
    for (guint i = 0; i < containers->len; i++)
        if (!ck_home_hand_down(containers->pdata[i], error))
            return false;
    g_autofree char *origin = g_strconcat(home, ORIGIN_SUFFIX, NULL);
    if (!ck_is_file(origin)) {
        g_autofree char *from = ck_shell_quote(shared);
        g_autofree char *to = ck_shell_quote(home);
        ck_note("This repository gets an empty home of its own. To copy the one that all "
                "containers used to share: cp -a %s/. %s",
                from, to);
        return true;
    }
    if (!copy_home(shared, home, error))
        return false;
    unlink(origin);
    return true;
}

bool ck_home_prepare(const CkSpec *spec, GError **error)
{
    if (ck_dry_run())
        return true;
    g_autofree char *home = ck_home_dir(spec->root);
    if (!make_homes(error) || (!ck_is_dir(home) && !start_home(spec, home, error)))
        return false;
    if (g_mkdir_with_parents(home, 0700) != 0)
        return ck_fail_errno(error, "cannot make the folder %s", home);
    copy_git_identity(home);
    return true;
}
