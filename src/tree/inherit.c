#include "tree/inherit.h"

#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "project/git.h"
#include "tree/architectures.h"
#include "tree/defines.h"
#include "tree/kept_values.h"
#include "tree/launcher.h"
#include "tree/locate.h"
#include "tree/origin.h"
#include "tree/relocate.h"
#include "tree/remove.h"

enum {
    NAME_DIGITS = 12
};

static char *copy_dir(const CkGit *git, const CkTree *tree)
{
    g_autofree char *state = ck_user_state_dir();
    const char *project = ck_path_below(tree->root, git->top);
    g_autofree char *name = ck_text_hash(&project, 1, NAME_DIGITS);
    return g_build_filename(state, "main-trees", name, NULL);
}

void ck_inherit_leave_copy(const CkTree *tree)
{
    static const char *const names[] = {CK_TREE_CHOICES, CK_TREE_CACHE_COPY, CK_TREE_ORIGIN,
                                        "CMakeCache.txt"};
    g_autoptr(CkGit) git = ck_getenv(CK_INSIDE_VARIABLE) ? ck_git_open(tree->root) : NULL;
    if (!git || !git->top || !g_str_equal(git->git_dir, git->common_dir))
        return;
    g_autofree char *dir = copy_dir(git, tree);
    g_autofree char *own = g_build_filename(dir, CK_TREE_STATE_DIR, NULL);
    bool copied = ck_dir_make(own, NULL);
    for (size_t i = 0; copied && i < G_N_ELEMENTS(names); i++) {
        g_autofree char *from = g_build_filename(tree->dir, names[i], NULL);
        g_autofree char *to = g_build_filename(dir, names[i], NULL);
        copied = ck_file_copy(from, to, NULL);
    }
}

/* A variable is the same in every checkout, and so says nothing about this one. */
static bool is_option(const char *asked, const char *from_variable)
{
    return asked && g_strcmp0(asked, from_variable) != 0;
}

static bool has_options(const CkConfigureRequest *request)
{
    if (request->mode != CK_CONFIGURE_UPDATE || request->like_tree || request->generator ||
        request->cache)
        return true;
    if ((request->defines && request->defines->len > 0) ||
        (request->initial_caches && request->initial_caches->len > 0))
        return true;
    return (request->preset && !request->preset_is_default) ||
           is_option(request->asked.gpu, request->gpu_variable) ||
           is_option(request->asked.build_type, ck_getenv("CK_BUILD_TYPE")) ||
           is_option(request->asked.dtypes, ck_getenv("CK_DTYPES"));
}

static CkTree *if_usable(CkTree *candidate)
{
    g_autoptr(CkTree) tree = candidate;
    const bool usable =
        tree && ck_tree_value(tree, "CMAKE_HOME_DIRECTORY") && !ck_tree_is_from_other_side(tree);
    return usable ? g_steal_pointer(&tree) : NULL;
}

/* The tree of the same name, if this one has a name of its own; else the one that ck builds there.
 */
static CkTree *open_main_tree(const CkGit *git, const CkTree *tree, const char *main_top)
{
    g_autofree char *root = g_build_filename(main_top, ck_path_below(tree->root, git->top), NULL);
    if (!ck_dir_has(root, "CMakeLists.txt")) {
        g_autofree char *copy = copy_dir(git, tree);
        return ck_getenv(CK_INSIDE_VARIABLE) ? if_usable(ck_tree_new(root, copy)) : NULL;
    }
    const char *name = ck_path_below(tree->dir, tree->root);
    g_autofree char *dir = name && !g_str_equal(name, "build") ? ck_path_resolve(name, root) : NULL;
    const CkTreeOptions options = {.root = root, .dir = dir && ck_is_dir(dir) ? dir : NULL};
    g_autoptr(CkTree) found = if_usable(ck_tree_open(&options, NULL));
    return found && ck_tree_is_configured(found) ? g_steal_pointer(&found) : NULL;
}

/* Whether this checkout is to find a value for itself. */
static bool is_left_open(const char *define, const CkChoices *choices,
                         const CkConfigureRequest *request)
{
    g_autofree char *name = ck_define_name(define);
    if (g_strv_contains(ck_architecture_variables, name))
        return request->asked.gpu || choices->gpu_guessed;
    if (g_str_has_suffix(name, "_BUILD_TYPE") && g_str_has_prefix(name, "CMAKE_"))
        return request->asked.build_type != NULL;
    if (g_str_equal(name, "DTYPES"))
        return request->asked.dtypes != NULL;
    if (ck_defines_lookup(choices->defines, name) || !g_str_has_prefix(name, "CMAKE_"))
        return false;
    if (g_pattern_match_simple("CMAKE_CXX_COMPILER*", name) && ck_getenv("CXX"))
        return true;
    /* In a tree of plain CMake's, these would bury the options that somebody chose. */
    const bool is_tool = g_pattern_match_simple("CMAKE_*:FILEPATH=*", define) &&
                         !g_str_has_suffix(name, "_COMPILER") && !g_str_has_suffix(name, "_FILE");
    return is_tool || !*ck_define_value(define);
}

static void take_preset(const CkTree *tree, const CkChoices *choices, GPtrArray *defines,
                        CkInherited *inherited)
{
    if (!choices->preset || !choices->preset_asked)
        return;
    g_autoptr(CkPreset) preset = ck_preset_load(tree->root, choices->preset, NULL);
    if (preset) {
        inherited->request.preset = inherited->preset = g_strdup(choices->preset);
        inherited->request.preset_is_default = false;
        return;
    }
    /* CMakeUserPresets.json is in no commit. */
    ck_defines_add_all(defines, choices->preset_values);
}

static void take_options(const CkTree *tree, const CkTree *main_tree, const CkChoices *choices,
                         const CkPathMap *map, CkInherited *inherited)
{
    CkConfigureRequest *request = &inherited->request;
    g_autoptr(GPtrArray) defines = ck_strings_new();
    g_autoptr(GPtrArray) kept = ck_kept_values_for_new_cache(main_tree, choices);
    take_preset(tree, choices, defines, inherited);
    ck_defines_add_all(defines, kept);
    request->defines = inherited->defines = ck_strings_new();
    for (guint i = 0; i < defines->len; i++) {
        const char *define = defines->pdata[i];
        const char *value = ck_define_value(define);
        g_autofree char *name = ck_define_name(define);
        g_autofree char *moved = ck_relocate_list(main_tree, map, name, value, ";");
        if (!is_left_open(define, choices, request))
            ck_strings_addf(inherited->defines, "%.*s%s", (int)(value - define), define, moved);
    }
    request->initial_caches = inherited->initial_caches = ck_strings_new();
    for (guint i = 0; i < choices->initial_caches->len; i++) {
        g_autofree char *script =
            ck_relocate_list(main_tree, map, "-C", choices->initial_caches->pdata[i], ";");
        if (ck_is_file(script))
            g_ptr_array_add(inherited->initial_caches, g_steal_pointer(&script));
    }
    if (ck_tree_is_for_ninja(main_tree))
        request->generator = inherited->generator =
            g_strdup(ck_tree_value(main_tree, "CMAKE_GENERATOR"));
    g_autofree char *cache = choices->cache ? ck_launcher_find_cache(NULL) : NULL;
    request->cache = cache != NULL;
}

void ck_inherit_options(const CkTree *tree, const CkConfigureRequest *request,
                        CkInherited *inherited)
{
    inherited->request = *request;
    if (has_options(request) || ck_tree_holds_build(tree))
        return;
    g_autoptr(CkGit) git = ck_git_open(tree->root);
    if (!git->top || g_str_equal(git->git_dir, git->common_dir) ||
        !g_str_has_suffix(git->common_dir, "/.git"))
        return;
    g_autofree char *main_top = g_path_get_dirname(git->common_dir);
    g_autoptr(CkTree) main_tree = open_main_tree(git, tree, main_top);
    g_autoptr(CkChoices) choices = main_tree ? ck_choices_load(main_tree->dir, NULL) : NULL;
    if (!choices)
        return;
    ck_kept_values_note_edits(main_tree, choices);
    g_autoptr(CkPathMap) map = ck_path_map_new();
    ck_path_map_add(map, ck_tree_value(main_tree, "CMAKE_HOME_DIRECTORY"), tree->root);
    ck_path_map_add(map, main_top, git->top);
    ck_path_map_add(map, git->top, git->top); /* it may lie inside the main checkout */
    ck_path_map_add(map, ck_tree_cmake_dir(main_tree), tree->dir);
    ck_path_map_add(map, main_tree->dir, tree->dir);
    take_options(tree, main_tree, choices, map, inherited);
    ck_note("Taking the options of %s, in the main checkout. To do without: ck configure --fresh",
            ck_tree_cmake_dir(main_tree));
}

void ck_inherited_clear(CkInherited *inherited)
{
    g_clear_pointer(&inherited->defines, g_ptr_array_unref);
    g_clear_pointer(&inherited->initial_caches, g_ptr_array_unref);
    g_free(inherited->preset);
    g_free(inherited->generator);
}
