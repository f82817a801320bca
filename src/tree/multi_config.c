#include "tree/multi_config.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

static bool is_folder_of_a_configuration(const char *build_dir, const char *folder)
{
    g_autofree char *name = g_path_get_basename(folder);
    g_autofree char *manifest = g_strconcat("build-", name, ".ninja", NULL);
    return ck_dir_has(build_dir, manifest);
}

char *ck_program_of_configuration(const char *build_dir, const char *configuration, const char *dir,
                                  const char *program)
{
    g_autofree char *path = g_canonicalize_filename(program, dir);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    /* gtest_discover_tests keeps one list, that of whichever configuration was linked last. */
    if (is_folder_of_a_configuration(build_dir, folder)) {
        g_autofree char *parent = g_path_get_dirname(folder);
        g_autofree char *own = g_build_filename(parent, configuration, NULL);
        if (ck_is_dir(own))
            return g_build_filename(own, name, NULL);
    }
    /* add_test's old form leaves the configuration out, and ctest looks for it. */
    g_autofree char *below = g_build_filename(folder, configuration, name, NULL);
    return !ck_is_file(path) && ck_is_file(below) ? g_steal_pointer(&below) : NULL;
}

char *ck_tree_usual_program(const CkTree *tree, const char *name)
{
    return g_build_filename(tree->dir, "bin", tree->configuration ? tree->configuration : "", name,
                            NULL);
}

void ck_tree_add_configurations(const char *build_dir, GPtrArray *names)
{
    g_autoptr(GPtrArray) files = ck_dir_list(build_dir, NULL);
    for (guint i = 0; files && i < files->len; i++) {
        const char *file = files->pdata[i];
        if (!g_pattern_match_simple("build-?*.ninja", file))
            continue;
        g_autofree char *name =
            g_strndup(file + strlen("build-"), strlen(file) - strlen("build-.ninja"));
        ck_strings_add_once(names, name);
    }
}
