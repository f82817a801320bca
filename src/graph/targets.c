#include "graph/targets.h"

#include "base/file.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"
#include "tree/multi_config.h"
#include "tree/tools.h"

#include <sys/stat.h>
#include <unistd.h>

/* CMake's targets as name -> the folder of its objects. Each line is ".../CMakeFiles/TARGET.dir".
 */
static GHashTable *read_target_dirs(const char *build_dir)
{
    static const char suffix[] = ".dir";
    GHashTable *dirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *path = g_build_filename(build_dir, "CMakeFiles/TargetDirectories.txt", NULL);
    g_autofree char *text = ck_file_read_text(path, 256 * CK_MIB, NULL);
    for (char *rest = text; rest;) {
        const char *line = strsep(&rest, "\n");
        const char *slash = strrchr(line, '/');
        if (slash && g_str_has_suffix(slash, suffix))
            g_hash_table_replace(dirs, g_strndup(slash + 1, strlen(slash + 1) - strlen(suffix)),
                                 g_strdup(line));
    }
    return dirs;
}

/* "name: phony" */
static void add_ninja_target(const char *line, void *names)
{
    const char *end = strrchr(line, ':');
    if (end && !memchr(line, '/', (size_t)(end - line)))
        g_hash_table_insert(names, g_strndup(line, (size_t)(end - line)), NULL);
}

GPtrArray *ck_graph_targets(const CkTree *tree, GError **error)
{
    g_autoptr(GHashTable) names = read_target_dirs(tree->dir);
    if (g_hash_table_size(names) > 0) {
        g_hash_table_insert(names, g_strdup("all"), NULL);
        g_hash_table_insert(names, g_strdup("clean"), NULL);
    } else {
        g_autoptr(CkProc) ninja = ck_tree_ninja(tree);
        ck_proc_add(ninja, "-t", "targets", "all", NULL);
        if (!ck_proc_capture_lines(ninja, add_ninja_target, names, error))
            return NULL;
    }
    return ck_strings_of_keys(names);
}

void ck_graph_suggest_targets(const CkTree *tree, const char *unknown, GError **error)
{
    g_autoptr(GPtrArray) targets = ck_graph_targets(tree, NULL);
    if (targets)
        ck_error_suggest(error, unknown, targets);
    ck_error_hint(error, "'ck build --list PATTERN' shows the targets. Some exist only for certain "
                         "GPUs or data types.");
}

/* CMake may have run in a container, where the tree has another path. */
static char *find_object_dir(const CkTree *tree, const char *listed)
{
    const char *below = listed ? ck_path_below(listed, ck_tree_cmake_dir(tree)) : NULL;
    return below ? g_build_filename(tree->dir, below, NULL) : NULL;
}

static char *find_product_in(const char *dir, const char *configuration, const char *target)
{
    static const char *const affixes[][2] = {{"", ""}, {"lib", ".so"}, {"lib", ".a"}};
    for (size_t i = 0; i < G_N_ELEMENTS(affixes); i++) {
        g_autofree char *name = g_strconcat(affixes[i][0], target, affixes[i][1], NULL);
        g_autofree char *path = g_build_filename(dir, configuration, name, NULL);
        if (ck_is_file(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static char *find_product(const char *build_dir, const char *object_dir, const char *configuration,
                          const char *target)
{
    static const char *const shared_dirs[] = {"bin", "lib", "lib64", NULL};
    g_autofree char *own_dir = object_dir ? g_canonicalize_filename("../..", object_dir) : NULL;
    char *product = own_dir ? find_product_in(own_dir, configuration, target) : NULL;
    for (size_t i = 0; !product && i < G_N_ELEMENTS(shared_dirs); i++) {
        g_autofree char *dir = g_build_filename(build_dir, shared_dirs[i], NULL);
        product = find_product_in(dir, configuration, target);
    }
    return product;
}

static void add_objects(const char *dir, GPtrArray *paths)
{
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        if (ck_is_dir(path) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            add_objects(path, paths);
        else if (g_str_has_suffix(path, ".o"))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
}

bool ck_graph_target_files(const CkTree *tree, const char *target, GPtrArray *paths, GError **error)
{
    g_autoptr(GHashTable) targets = read_target_dirs(tree->dir);
    g_autofree char *object_dir = find_object_dir(tree, g_hash_table_lookup(targets, target));
    const char *configuration = tree->configuration;
    char *product = find_product(tree->dir, object_dir, configuration ? configuration : "", target);
    g_autofree char *objects =
        object_dir ? g_build_filename(object_dir, configuration, NULL) : NULL;
    const guint count_before = paths->len;
    if (product)
        g_ptr_array_add(paths, product);
    else if (objects)
        add_objects(objects, paths);
    if (paths->len > count_before)
        return true;

    g_autofree char *shown = ck_path_display(tree->dir);
    if (object_dir)
        return ck_fail(
            error, CK_ERROR_NOT_FOUND,
            "target '%s' has no program, library or objects in %s\nBuild it first: ck build %s",
            target, shown, target);
    ck_error_set(error, CK_ERROR_NOT_FOUND, "'%s' is neither a file nor a target in %s", target,
                 shown);
    g_autoptr(GPtrArray) names = ck_strings_of_keys(targets);
    ck_error_suggest(error, target, names);
    ck_error_hint(error, "'ck build --list' shows the targets.");
    return false;
}

static bool is_program(const char *path)
{
    return path && ck_is_file(path) && access(path, X_OK) == 0;
}

/* "NAME:\n  input: phony\n    dir/program\n", or any other rule when NAME is the file itself. */
static char *ask_for_output(const CkTree *tree, const char *name)
{
    static const char marker[] = "input: phony\n    ";
    g_autoptr(CkProc) ninja = ck_tree_ninja(tree);
    ck_proc_add(ninja, "-t", "query", name, NULL);
    g_autofree char *answer = ck_proc_capture(ninja, NULL);
    char *rest = answer ? strstr(answer, marker) : NULL;
    if (!rest)
        return NULL;
    rest += strlen(marker);
    const char *file = strsep(&rest, "\n");
    const bool is_group = rest && g_str_has_prefix(rest, "    ");
    return is_group ? NULL : g_canonicalize_filename(file, tree->dir);
}

static bool is_newer(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 &&
           (a.st_mtim.tv_sec != b.st_mtim.tv_sec ? a.st_mtim.tv_sec > b.st_mtim.tv_sec
                                                 : a.st_mtim.tv_nsec > b.st_mtim.tv_nsec);
}

/* BUILD/NAME may be left from before the target's output moved, so ninja's word comes first. */
static char *find_own_program(const CkTree *tree, const char *name)
{
    g_autofree char *output = ask_for_output(tree, name);
    return is_program(output) ? g_steal_pointer(&output) : g_build_filename(tree->dir, name, NULL);
}

char *ck_graph_target_program(const CkTree *tree, const char *target, CkProgramSearch search)
{
    g_autofree char *usual = ck_tree_usual_program(tree, target);
    const bool asks =
        search == CK_LOOK_FOR_NEWEST || (search == CK_LOOK_ANYWHERE && !is_program(usual));
    g_autofree char *own = asks ? find_own_program(tree, target) : NULL;
    if (is_program(own) && (!is_program(usual) || is_newer(own, usual)))
        return g_steal_pointer(&own);
    return is_program(usual) ? g_steal_pointer(&usual) : NULL;
}
