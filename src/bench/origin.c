#include "bench/origin.h"

#include "base/path.h"
#include "base/text.h"
#include "builder/program.h"
#include "graph/manifest.h"

#define LIBRARY_PATH "LD_LIBRARY_PATH"

CkTree *ck_origin_tree(const char *program, const CkTree *fallback)
{
    if (!program)
        return NULL;
    g_autofree char *real = ck_path_resolve(program, NULL);
    g_autofree char *folder = g_path_get_dirname(real);
    g_autofree char *dir = ck_path_find_upward(folder, "CMakeCache.txt");
    if (dir)
        return ck_tree_new(NULL, dir);
    return fallback && ck_builder_makes_program(fallback, real) ? ck_tree_new(NULL, fallback->dir)
                                                                : NULL;
}

static bool is_shared_library(const char *path)
{
    return g_str_has_suffix(path, ".so") || strstr(path, ".so.");
}

/* Adds to `found` (of CkNode) the built libraries among the inputs of `node`. */
static void add_libraries(CkManifest *manifest, const CkNode *node, GPtrArray *found)
{
    g_auto(CkStepInputs) step = {0};
    ck_manifest_read_step(manifest, node->step, &step);
    g_ptr_array_extend(step.inputs, step.order_only, NULL, NULL);
    for (guint i = 0; i < step.inputs->len; i++) {
        CkNode *input = step.inputs->pdata[i];
        if (input->step && is_shared_library(input->path) && !g_ptr_array_find(found, input, NULL))
            g_ptr_array_add(found, input);
    }
}

GPtrArray *ck_origin_libraries(const CkTree *tree, const char *program)
{
    GPtrArray *paths = ck_strings_new();
    g_autoptr(CkManifest) manifest = ck_manifest_load(tree->dir, NULL);
    if (!manifest)
        return paths;
    g_autofree char *real = ck_path_resolve(program, NULL);
    const CkNode *node = ck_manifest_node(manifest, real);
    g_autoptr(GPtrArray) libraries = g_ptr_array_new();
    if (node->step)
        add_libraries(manifest, node, libraries);
    for (guint i = 0; i < libraries->len; i++) {
        const CkNode *library = libraries->pdata[i];
        g_ptr_array_add(paths, g_canonicalize_filename(library->path, tree->dir));
        add_libraries(manifest, library, libraries);
    }
    return paths;
}

/* Of strings. */
static GPtrArray *library_folders(const CkTree *tree, const char *program)
{
    g_autoptr(GPtrArray) libraries = ck_origin_libraries(tree, program);
    GPtrArray *folders = ck_strings_new();
    for (guint i = 0; i < libraries->len; i++) {
        g_autofree char *folder = g_path_get_dirname(libraries->pdata[i]);
        ck_strings_add_once(folders, folder);
    }
    return folders;
}

void ck_origin_prefer_libraries(const CkTree *tree, const char *program, CkProc *command)
{
    g_autoptr(GPtrArray) folders = library_folders(tree, program);
    if (folders->len == 0)
        return;
    g_auto(GStrv) env = ck_proc_environment(command);
    const char *rest = g_environ_getenv(env, LIBRARY_PATH);
    if (rest && *rest)
        g_ptr_array_add(folders, g_strdup(rest));
    g_autofree char *value = ck_strings_join(folders, ":");
    ck_proc_setenv(command, LIBRARY_PATH, value);
}
