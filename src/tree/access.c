#include "tree/access.h"

#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"

#include <errno.h>
#include <unistd.h>

static bool is_closed(const char *path)
{
    return access(path, W_OK) != 0 && errno != ENOENT;
}

char *ck_tree_access_problem(const char *build_dir)
{
    g_autofree char *quoted = ck_shell_quote(build_dir);
    g_autofree char *existing = ck_path_find_upward(build_dir, ".");
    g_autofree char *objects = g_build_filename(build_dir, "CMakeFiles", NULL);
    /* Only a tree is handed over whole: any other folder may hold what is not the caller's. */
    if (ck_is_dir(objects) && (is_closed(build_dir) || is_closed(objects)))
        return g_strdup_printf("you cannot write to %s\n"
                               "sudo chown -R \"$(id -u):$(id -g)\" %s\n"
                               "If the container built it, 'ck exec --root' does for 'sudo'.",
                               is_closed(build_dir) ? build_dir : objects, quoted);
    if (existing && is_closed(existing))
        return g_strdup_printf("you cannot write to %s\n"
                               "Build elsewhere: export CK_BUILD_DIR=DIR",
                               existing);
    return NULL;
}
