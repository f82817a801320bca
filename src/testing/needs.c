#include "testing/needs.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "tree/multi_config.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    const CkTree *tree;
    CkTargets *targets;
    GHashTable *needs;
    bool found;  /* something that the test runs */
    bool copied; /* it runs a copy of a target's program, which anything may make */
} Search;

static bool is_elf(const char *path)
{
    char magic[4] = "";
    g_auto(CkFd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd >= 0 && read(fd, magic, sizeof magic) == 4 && memcmp(magic, "\177ELF", 4) == 0;
}

/* Targets that CMake adds by itself build no program; `test` would even run ctest. */
static bool is_own_target(CkTargets *targets, const char *name)
{
    static const char *const built_in[] = {"test",           "install",       "clean",
                                           "package",        "all",           "edit_cache",
                                           "package_source", "rebuild_cache", NULL};
    return !g_strv_contains(built_in, name) && ck_targets_contain(targets, name);
}

static void need_target(Search *search, const char *name)
{
    if (!is_own_target(search->targets, name))
        return;
    g_hash_table_add(search->needs, g_strdup(name));
    search->found = true;
}

/* In a multi-config tree a command's path may lack the configuration's folder, or have another's.
 */
static bool is_in_configuration(const CkTree *tree, const char *relative, const char *output)
{
    g_autofree char *folder = g_path_get_dirname(relative);
    g_autofree char *parent = g_path_get_dirname(folder);
    g_autofree char *own_folder = g_path_get_dirname(output);
    g_autofree char *own_parent = g_path_get_dirname(own_folder);
    g_autofree char *name = g_path_get_basename(folder);
    g_autoptr(GPtrArray) configurations = ck_strings_new();
    ck_tree_add_configurations(tree->dir, configurations);
    return g_str_equal(own_parent, ck_strings_contain(configurations, name) ? parent : folder);
}

/* For a file that ninja does not know: a custom target may make it, or it is a target's copy. */
static void need_by_name(Search *search, const char *path, const char *relative)
{
    g_autofree char *name = g_path_get_basename(path);
    if (!is_own_target(search->targets, name) || (!relative && ck_is_file(path) && !is_elf(path)))
        return;
    g_autofree char *output = ck_targets_output(search->targets, name);
    const bool is_own = output && relative && search->tree->configuration &&
                        is_in_configuration(search->tree, relative, output);
    search->copied |= output && !is_own && (!ck_is_file(path) || is_elf(path)) && relative;
    need_target(search, name);
}

static void need_path(Search *search, const CkTest *test, const char *text, bool is_first)
{
    g_autofree char *path = g_canonicalize_filename(text, test->dir);
    if (!strchr(text, '/') && is_first)
        need_target(search, text);
    if (!strchr(text, '/') && !is_first)
        return;
    const char *relative = ck_path_in_tree(path, search->tree);
    const char *node = relative ? relative : path;
    const CkFileKind kind = *node ? ck_targets_file_kind(search->targets, node) : 0;
    if (kind != CK_FILE_NOT_BUILT_HERE) {
        g_hash_table_add(search->needs, g_strdup(node));
        search->found |= is_first || kind == CK_FILE_PROGRAM || strstr(node, ".so");
    } else if (strchr(text, '/') && !ck_is_dir(path)) {
        need_by_name(search, path, relative);
    }
}

bool ck_test_add_needs(const CkTest *test, const CkTree *tree, CkTargets *targets,
                       GHashTable *needs)
{
    Search search = {tree, targets, needs, false, false};
    g_autoptr(GPtrArray) paths = ck_test_paths(test);
    for (guint i = 0; i < paths->len; i++)
        need_path(&search, test, paths->pdata[i], i == 0);
    /* A test that builds a target by itself may well expect that to fail. */
    if (!search.found && !ck_strings_contain(test->command, "--build"))
        need_target(&search, test->name);
    return search.found && !search.copied;
}

bool ck_test_is_built(const CkTest *test, const CkTree *tree, CkTargets *targets)
{
    g_autofree char *first = ck_test_find_executable(test->command->pdata[0], test->dir, tree->dir,
                                                     tree->configuration, ck_getenv("PATH"));
    if (!first || test->is_placeholder)
        return false;
    for (guint i = 1; i < test->command->len; i++) {
        const char *argument = test->command->pdata[i];
        const char *relative = ck_path_in_tree(argument, tree);
        if (relative && access(argument, F_OK) != 0 &&
            ck_targets_file_kind(targets, relative) == CK_FILE_PROGRAM)
            return false;
    }
    return true;
}

/* ninja's name for a program of this name, or NULL. BUILD/bin/NAME need not be target NAME's. */
static char *find_linked_program(const char *name, const CkTree *tree, CkTargets *targets)
{
    g_autofree char *output = ck_targets_output(targets, name);
    if (output && ck_targets_file_kind(targets, output) == CK_FILE_PROGRAM)
        return g_steal_pointer(&output);
    g_autofree char *usual = ck_tree_usual_program(tree, name);
    const char *relative = ck_path_below(usual, tree->dir);
    return !strchr(name, '/') && ck_targets_file_kind(targets, relative) ? g_strdup(relative)
                                                                         : NULL;
}

char *ck_program_need(const char *name, const CkTree *tree, CkTargets *targets)
{
    char *linked = find_linked_program(name, tree, targets);
    return linked ? linked : is_own_target(targets, name) ? g_strdup(name) : NULL;
}

/* A shared library may be executable too. */
static bool is_program_called(const char *path, const char *name)
{
    g_autofree char *own_name = g_path_get_basename(path);
    return g_str_equal(own_name, name) && ck_is_file(path) && access(path, X_OK) == 0;
}

char *ck_program_find(const char *name, const CkTree *tree, CkTargets *targets, bool takes_leftover)
{
    g_autofree char *linked = find_linked_program(name, tree, targets);
    if (linked) {
        g_autofree char *path = g_canonicalize_filename(linked, tree->dir);
        return ck_is_file(path) ? g_steal_pointer(&path) : NULL;
    }
    g_autofree char *product =
        is_own_target(targets, name) ? ck_targets_product(targets, name) : NULL;
    if (product && is_program_called(product, name))
        return g_steal_pointer(&product);
    g_autofree char *usual = ck_tree_usual_program(tree, name);
    const bool counts = is_program_called(usual, name) && (takes_leftover || !is_elf(usual));
    return counts ? g_steal_pointer(&usual) : NULL;
}
