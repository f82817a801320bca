#include "builder/named_programs.h"

#include "base/file.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"

#include <unistd.h>

#define SEPARATORS " \t\r\n\"'`;&|(){}<>=,"

enum {
    LARGEST_SCRIPT = CK_MIB,
    LARGEST_MAKEFILE = 64 * CK_MIB,
};

static void add_file(const char *path, GPtrArray *paths)
{
    if (!path || !ck_is_file(path) || access(path, X_OK) != 0)
        return;
    g_autofree char *real = ck_path_resolve(path, NULL);
    ck_strings_add_once(paths, real);
}

/* A script often puts its own folder, `dir`, in front of a path, by a variable. */
static void add_paths_in(const char *text, const char *dir, GPtrArray *paths)
{
    g_auto(GStrv) words = g_strsplit_set(text, SEPARATORS, -1);
    for (char **word = words; *word; word++) {
        const char *slash = strchr(*word, '/');
        if (!slash)
            continue;
        add_file(*word, paths);
        g_autofree char *beside = g_build_filename(dir, **word == '$' ? slash : *word, NULL);
        add_file(beside, paths);
    }
}

void ck_programs_named_by(const char *word, GPtrArray *paths)
{
    g_autofree char *file = ck_is_file(word) ? g_strdup(word) : g_find_program_in_path(word);
    if (!file) {
        add_paths_in(word, ".", paths);
        return;
    }
    add_file(file, paths);
    g_autofree char *text = ck_file_read_text(file, LARGEST_SCRIPT, NULL);
    g_autofree char *dir = g_path_get_dirname(file);
    if (text && (g_str_has_prefix(text, "#!") || g_str_has_suffix(file, ".sh") ||
                 g_str_has_suffix(file, ".py")))
        add_paths_in(text, dir, paths);
}

CkTree *ck_program_tree(const char *root, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *dir = root ? ck_path_find_upward(folder, "CMakeCache.txt") : NULL;
    if (!dir)
        return NULL;
    g_autoptr(CkTree) tree = ck_tree_new(root, dir);
    const char *source = ck_tree_value(tree, "CMAKE_HOME_DIRECTORY");
    tree->any_source = true;
    const bool belongs = ck_path_below(dir, root) || (source && ck_same_file(source, root));
    return belongs ? g_steal_pointer(&tree) : NULL;
}

/* The target whose rules make the file at `path`, or NULL. Each listed folder is "TARGET.dir". */
static char *find_make_target(const CkTree *tree, const char *path)
{
    g_autofree char *list = g_build_filename(tree->dir, "CMakeFiles/TargetDirectories.txt", NULL);
    g_autofree char *text = ck_file_read_text(list, LARGEST_MAKEFILE, NULL);
    g_autoptr(GString) rule = g_string_new(NULL);
    g_string_printf(rule, "\n%s:", ck_path_below(path, tree->dir));
    g_string_replace(rule, " ", "\\ ", 0);
    g_auto(GStrv) dirs = ck_split_list(text ? text : "", "\n");
    for (char **dir = dirs; *dir; dir++) {
        g_autofree char *makefile = g_build_filename(*dir, "build.make", NULL);
        g_autofree char *rules = ck_file_read_text(makefile, LARGEST_MAKEFILE, NULL);
        g_autofree char *name = g_path_get_basename(*dir);
        if (rules && strstr(rules, rule->str) && g_str_has_suffix(name, ".dir"))
            return g_strndup(name, strlen(name) - strlen(".dir"));
    }
    return NULL;
}

bool ck_program_make(const CkTree *tree, const char *path, GError **error)
{
    g_autofree char *name = find_make_target(tree, path);
    if (!name)
        return true;
    g_autoptr(CkProc) make = ck_proc_new("cmake", "--build", tree->dir, "--target", name, NULL);
    make->fds[STDIN_FILENO] = CK_PROC_DEV_NULL;
    make->fds[STDOUT_FILENO] = STDERR_FILENO;
    return ck_proc_run(make, error);
}
