#include "graph/targets.h"

#include "base/file.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"
#include "graph/absent.h"
#include "graph/manifest.h"
#include "tree/tools.h"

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
    if (ck_absent_target_explain(tree, unknown, error))
        return;
    g_autoptr(GPtrArray) targets = ck_graph_targets(tree, NULL);
    if (targets)
        ck_error_suggest(error, unknown, targets);
    ck_error_hint(error, "'ck build --list PATTERN' shows the targets. Some exist only for certain "
                         "GPUs or data types.");
}

struct CkTargets {
    const CkTree *tree;
    GHashTable *dirs;
    bool has_read_manifest;
    CkManifest *manifest; /* NULL when there is none to read */
};

CkTargets *ck_targets_new(const CkTree *tree)
{
    CkTargets *targets = g_new(CkTargets, 1);
    *targets = (CkTargets){.tree = tree, .dirs = read_target_dirs(tree->dir)};
    return targets;
}

void ck_targets_free(CkTargets *targets)
{
    g_hash_table_unref(targets->dirs);
    g_clear_pointer(&targets->manifest, ck_manifest_free);
    g_free(targets);
}

/* `path` is as for ck_manifest_node. False when no step makes it. */
static bool read_step(CkTargets *targets, const char *path, CkStepInputs *step)
{
    const CkTree *tree = targets->tree;
    if (!targets->has_read_manifest) {
        /* CMake may have run in a container, where the tree has another path. */
        const char *cmake_dir = ck_tree_cmake_dir(tree);
        targets->manifest =
            ck_manifest_load(ck_same_file(cmake_dir, tree->dir) ? cmake_dir : tree->dir, NULL);
        targets->has_read_manifest = true;
    }
    const CkNode *node = targets->manifest ? ck_manifest_node(targets->manifest, path) : NULL;
    if (!node || !node->step)
        return false;
    ck_manifest_read_step(targets->manifest, node->step, step);
    return true;
}

bool ck_targets_contain(CkTargets *targets, const char *name)
{
    if (g_hash_table_size(targets->dirs) > 0)
        return g_hash_table_contains(targets->dirs, name);
    g_auto(CkStepInputs) step = {0};
    return !strchr(name, '/') && read_step(targets, name, &step);
}

CkFileKind ck_targets_file_kind(CkTargets *targets, const char *path)
{
    g_auto(CkStepInputs) step = {0};
    if (!read_step(targets, path, &step) || step.is_phony)
        return CK_FILE_NOT_BUILT_HERE;
    return step.links_program ? CK_FILE_PROGRAM : CK_FILE_OTHER_OUTPUT;
}

char *ck_targets_output(CkTargets *targets, const char *name)
{
    g_auto(CkStepInputs) step = {0};
    if (!ck_targets_contain(targets, name) || !read_step(targets, name, &step))
        return NULL;
    if (!step.is_phony)
        return g_strdup(name);
    const CkNode *file = step.inputs->len == 1 ? step.inputs->pdata[0] : NULL;
    /* There lie a custom target's stamp, and an object library's objects. */
    if (!file || strstr(file->path, "CMakeFiles/"))
        return NULL;
    return ck_targets_file_kind(targets, file->path) ? g_strdup(file->path) : NULL;
}

/* The folder of its objects, or NULL. */
static char *find_object_dir(const CkTargets *targets, const char *name)
{
    const char *listed = g_hash_table_lookup(targets->dirs, name);
    const char *below = listed ? ck_path_below(listed, ck_tree_cmake_dir(targets->tree)) : NULL;
    return below ? g_build_filename(targets->tree->dir, below, NULL) : NULL;
}

GPtrArray *ck_targets_folders(const CkTargets *targets)
{
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, targets->dirs);
    for (gpointer name; g_hash_table_iter_next(&iter, &name, NULL);) {
        g_autofree char *object_dir = find_object_dir(targets, name);
        if (object_dir)
            g_hash_table_add(folders, g_canonicalize_filename("../..", object_dir));
    }
    return ck_strings_of_keys(folders);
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

char *ck_targets_product(CkTargets *targets, const char *name)
{
    static const char *const shared_dirs[] = {"bin", "lib", "lib64", NULL};
    const CkTree *tree = targets->tree;
    g_autofree char *output = ck_targets_output(targets, name);
    if (output) {
        g_autofree char *path = g_canonicalize_filename(output, tree->dir);
        return ck_is_file(path) ? g_steal_pointer(&path) : NULL;
    }
    const char *configuration = tree->configuration ? tree->configuration : "";
    g_autofree char *object_dir = find_object_dir(targets, name);
    g_autofree char *own_dir = object_dir ? g_canonicalize_filename("../..", object_dir) : NULL;
    char *product = own_dir ? find_product_in(own_dir, configuration, name) : NULL;
    for (size_t i = 0; !product && i < G_N_ELEMENTS(shared_dirs); i++) {
        g_autofree char *dir = g_build_filename(tree->dir, shared_dirs[i], NULL);
        product = find_product_in(dir, configuration, name);
    }
    return product;
}

/* A custom target's stamp is the output of a command, yet no file. */
static void add_outputs(CkTargets *targets, const char *name, GHashTable *seen, GPtrArray *paths)
{
    g_auto(CkStepInputs) step = {0};
    if (!g_hash_table_add(seen, (char *)name) || !read_step(targets, name, &step))
        return;
    g_autofree char *path = g_canonicalize_filename(name, targets->tree->dir);
    if (!step.is_phony && ck_is_file(path)) {
        ck_strings_add_once(paths, path);
        return;
    }
    for (guint i = 0; i < step.inputs->len; i++)
        add_outputs(targets, ((const CkNode *)step.inputs->pdata[i])->path, seen, paths);
}

bool ck_graph_target_files(const CkTree *tree, const char *target, GPtrArray *paths, GError **error)
{
    g_autoptr(CkTargets) targets = ck_targets_new(tree);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    add_outputs(targets, target, seen, paths);
    g_auto(CkStepInputs) step = {0};
    if (read_step(targets, target, &step))
        return true;

    g_autofree char *shown = ck_path_display(tree->dir);
    ck_error_set(error, CK_ERROR_NOT_FOUND, "'%s' is neither a file nor a target in %s", target,
                 shown);
    g_autoptr(GPtrArray) names = ck_strings_of_keys(targets->dirs);
    ck_error_suggest(error, target, names);
    ck_error_hint(error, "'ck build --list' shows the targets.");
    return false;
}
