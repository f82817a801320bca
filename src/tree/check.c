#include "tree/check.h"

#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"
#include "project/root.h"
#include "project/settings.h"
#include "tree/origin.h"

static void hint_at_ways_out(const CkTree *tree, GError **error)
{
    g_autofree char *container = ck_tree_origin_container(tree);
    const bool inside = ck_getenv(CK_INSIDE_VARIABLE);
    const char *source = ck_tree_value(tree, "CMAKE_HOME_DIRECTORY");
    if (source && ck_is_dir(source) && tree->root && !ck_same_file(source, tree->root) &&
        ck_same_file(ck_tree_cmake_dir(tree), tree->dir)) {
        g_autofree char *quoted = ck_shell_quote(source);
        ck_error_hint(error, "Add -S %s to work on that, or name another folder with --build-dir.",
                      quoted);
        return;
    }
    if (!inside && (container || ck_tree_is_at_workspace(tree)))
        ck_error_hint(error, "It was configured in a container: use 'ck docker build'.");
    else if (inside && !container)
        ck_error_hint(error, "If it was configured on the host, use 'ck build --native' there.");
    ck_error_hint(error,
                  "To configure it again here: ck build --reconfigure. To leave it alone, name "
                  "another folder with --build-dir.");
}

static bool check_tools(const CkTree *tree, GError **error)
{
    static const char *const tools[] = {"CMAKE_CXX_COMPILER", "CMAKE_C_COMPILER",
                                        "CMAKE_HIP_COMPILER", "CMAKE_CUDA_COMPILER"};
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        const char *tool = ck_tree_value(tree, tools[i]);
        if (tool && *tool == '/' && !strchr(tool, ';') && !ck_is_file(tool))
            return ck_fail(error, CK_ERROR_FAILED, "%s was configured with %s, which is not here",
                           tree->dir, tool);
    }
    return true;
}

static bool check_cache(const CkTree *tree, const char *root, GError **error)
{
    const char *generator = ck_tree_value(tree, "CMAKE_GENERATOR");
    const char *place = ck_tree_value(tree, "CMAKE_CACHEFILE_DIR");
    const char *source = ck_tree_value(tree, "CMAKE_HOME_DIRECTORY");
    if (!ck_tree_is_for_ninja(tree))
        ck_error_set(error, CK_ERROR_FAILED, "%s holds a build for %s, and ck builds with ninja",
                     tree->dir, generator);
    else if (place && !ck_same_file(place, tree->dir))
        ck_error_set(error, CK_ERROR_FAILED,
                     "%s was configured as %s, and CMake's trees cannot move", tree->dir, place);
    else if (root && source && !ck_same_file(source, root))
        ck_error_set(error, CK_ERROR_FAILED, "%s was configured for the source in %s, not %s",
                     tree->dir, source, root);
    else if (!ck_tree_is_configured(tree) || check_tools(tree, error))
        return true;
    hint_at_ways_out(tree, error);
    return false;
}

bool ck_tree_check_cache(const CkTree *tree, GError **error)
{
    return check_cache(tree, tree->root, error);
}

bool ck_tree_check_configured(const CkTree *tree, GError **error)
{
    if (ck_tree_is_configured(tree))
        return true;
    if (tree->root && !ck_project_check_is_cmake(tree->root, error))
        return false;
    return ck_fail(error, CK_ERROR_NOT_FOUND, "%s is not configured\nRun 'ck configure' first.",
                   tree->dir);
}

bool ck_tree_check_usable(const CkTree *tree, GError **error)
{
    return ck_tree_check_configured(tree, error) &&
           check_cache(tree, tree->any_source ? NULL : tree->root, error);
}

static void append_folder(GString *command, const char *option, const char *path)
{
    g_autofree char *shown = ck_path_display(path);
    g_autofree char *quoted = ck_shell_quote(*shown ? shown : ".");
    g_string_append_printf(command, " %s %s", option, quoted);
}

char *ck_tree_configure_command(const CkTree *tree)
{
    GString *command = g_string_new("ck configure");
    if (tree->root_is_named)
        append_folder(command, "-S", tree->root);
    g_autofree char *usual = tree->root ? ck_path_resolve("build", tree->root) : NULL;
    if (tree->any_source || g_strcmp0(usual, tree->dir) != 0)
        append_folder(command, "--build-dir", tree->dir);
    return g_string_free(command, FALSE);
}
