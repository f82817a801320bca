#include "project/root.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

/* The link's own folder counts first: script/tools/ck-build usually points out of the checkout.
 * Then each link it leads to, as when ~/bin/ck-build points into script/tools. */
static char *marker_above_program(const char *invoked_as)
{
    g_autofree char *path =
        strchr(invoked_as, '/') ? g_strdup(invoked_as) : g_find_program_in_path(invoked_as);
    for (int links = 0; path && links < 40; links++) {
        g_autofree char *link = g_steal_pointer(&path);
        g_autofree char *dir = g_path_get_dirname(link);
        g_autofree char *real_dir = ck_path_resolve(dir, NULL);
        char *root = ck_path_find_upward(real_dir, CK_ROOT_MARKER);
        if (root)
            return root;
        g_autofree char *target = g_file_read_link(link, NULL);
        path = target ? g_canonicalize_filename(target, real_dir) : NULL;
    }
    return NULL;
}

/* Outside git there is no top to stop at, so the climb ends where the CMakeLists.txt files do. */
static char *outermost_cmake_project(const char *start)
{
    g_autofree char *top = ck_path_find_upward(start, ".git");
    char *root = ck_path_find_upward(start, "CMakeLists.txt");
    if (root && top && !ck_path_below(root, top))
        g_clear_pointer(&root, g_free);
    while (root && !g_str_equal(root, top ? top : "/")) {
        g_autofree char *parent = g_path_get_dirname(root);
        g_autofree char *outer = ck_path_find_upward(parent, "CMakeLists.txt");
        if (!outer || !ck_path_below(outer, top ? top : parent))
            break;
        g_free(root);
        root = g_steal_pointer(&outer);
    }
    return root;
}

/* A Make or setuptools project has a container and profiles too. Its root is git's top, unless that
 * is the home folder, which no container should be given by surprise. */
static char *other_project(const char *start)
{
    static const char *const build_files[] = {"Makefile", "GNUmakefile", "makefile", "setup.py",
                                              "pyproject.toml"};
    g_autofree char *top = ck_path_find_upward(start, ".git");
    if (!top || ck_same_file(top, ck_getenv("HOME")))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(build_files); i++) {
        g_autofree char *dir = ck_path_find_upward(start, build_files[i]);
        if (dir && ck_path_below(dir, top))
            return g_steal_pointer(&top);
    }
    return NULL;
}

/* One checkout's links may be on PATH while the user works in another. */
static char *unmarked_root(const char *here, const char *invoked_as)
{
    g_autofree char *linked = marker_above_program(invoked_as);
    g_autofree char *top = ck_path_find_upward(here, ".git");
    if (linked && (!top || ck_path_below(linked, top)))
        return g_steal_pointer(&linked);
    char *root = outermost_cmake_project(here);
    if (!root)
        root = other_project(here);
    return root ? root : g_steal_pointer(&linked);
}

char *ck_project_find_root(const char *invoked_as, GError **error)
{
    g_autofree char *here = ck_path_resolve(".", NULL);
    char *root = ck_path_find_upward(here, CK_ROOT_MARKER);
    if (!root)
        root = unmarked_root(here, invoked_as);
    if (!root)
        ck_error_set(error, CK_ERROR_NOT_FOUND,
                     "no project at or above %s\n"
                     "ck configures, builds and tests only CMake projects; 'ck kernels FILE' works "
                     "anywhere.\n"
                     "For 'ck exec' and 'ck rocprof' in another kind, mark its top with: "
                     "touch " CK_ROOT_MARKER,
                     here);
    return root;
}

char *ck_project_named_root(const char *dir, GError **error)
{
    if (ck_is_dir(dir))
        return ck_path_resolve(dir, NULL);
    ck_error_set(error, CK_ERROR_NOT_FOUND, "-S %s: there is no such folder", dir);
    return NULL;
}

char *ck_project_find_inner(const char *root)
{
    g_autofree char *dir = ck_path_resolve(".", NULL);
    for (const char *below; (below = ck_path_below(dir, root)) && *below;) {
        g_autofree char *path = g_build_filename(dir, "CMakeLists.txt", NULL);
        g_autofree char *text = ck_is_file(path) ? ck_file_read(path, CK_MIB, NULL, NULL) : NULL;
        if (text && g_regex_match_simple("^[ \\t]*project[ \\t]*\\(", text,
                                         G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return g_steal_pointer(&dir);
        char *parent = g_path_get_dirname(dir);
        g_free(dir);
        dir = parent;
    }
    return NULL;
}

bool ck_project_check_is_cmake(const char *root, GError **error)
{
    return ck_dir_has(root, "CMakeLists.txt") ||
           ck_fail(error, CK_ERROR_NOT_FOUND,
                   "the project at %s has no CMakeLists.txt\n"
                   "ck configures, builds and tests only CMake projects. Here it can still:\n"
                   "  ck exec COMMAND               run make or pip in the container\n"
                   "  ck kernels FILE               show the kernels in what that built\n"
                   "  ck rocprof run NAME PROGRAM   profile a program",
                   root);
}
