#include "testing/impact.h"

#include "base/path.h"
#include "base/text.h"
#include "graph/reach.h"

#include <fnmatch.h>

struct CkImpact {
    const CkTree *tree;
    const CkChanges *changes;
    bool has_globs;
    bool regenerated;
    bool matters; /* some change is more than documentation */
    bool stale;
    CkReach *reach; /* NULL when there is nothing to follow */
    char *reason_for_all;
};

static bool matches_any(const char *path, const char *patterns)
{
    g_autofree char *name = g_path_get_basename(path);
    g_auto(GStrv) list = g_strsplit(patterns, " ", -1);
    for (size_t i = 0; list[i]; i++)
        if (fnmatch(list[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static bool is_cmake_file(const char *path)
{
    return matches_any(path, "CMakeLists.txt *.cmake *.cmake.in CMakePresets.json");
}

static bool is_source(const char *path)
{
    return matches_any(path, "*.c *.cc *.cpp *.cxx *.c++ *.cu *.hip");
}

static bool is_header(const char *path)
{
    return matches_any(path, "*.h *.hh *.hpp *.hxx *.h++ *.cuh *.inc *.inl *.ipp *.tpp *.tcc");
}

/* Documentation, and the files of editors, CI and other tools. */
static bool is_bystander(const CkImpact *impact, const char *path)
{
    const char *inside = ck_path_below(path, impact->tree->root);
    if (is_source(path) || is_header(path) || is_cmake_file(path))
        return false;
    return matches_any(path, "*.md *.rst *.adoc *.pdf *.svg README* LICEN[CS]E* COPYING* NOTICE* "
                             "CHANGELOG* CITATION* AUTHORS CODEOWNERS TODO* Doxyfile* Jenkinsfile "
                             "CMakeUserPresets.json compile_commands.json .* *~ #*# *.orig *.rej "
                             "*.log *.pyc") ||
           (inside && (*inside == '.' || g_str_has_prefix(inside, "docs/") ||
                       g_str_has_prefix(inside, "doc/")));
}

static void affect_all(CkImpact *impact, const char *path, const char *what)
{
    const char *inside = ck_path_below(path, impact->tree->root);
    if (!impact->reason_for_all)
        impact->reason_for_all = g_strconcat(inside ? inside : path, " ", what, NULL);
}

bool ck_tree_has_globs(const char *build_dir)
{
    return ck_dir_has(build_dir, "CMakeFiles/VerifyGlobs.cmake");
}

static void read_tree(CkImpact *impact, const CkTree *tree)
{
    g_autoptr(GError) cause = NULL;
    impact->reach = ck_reach_new(tree, impact->changes, impact->matters, &cause);
    if (!impact->reach) {
        impact->reason_for_all = g_strconcat("no dependency data: ", cause->message, NULL);
        return;
    }
    const char *reason = ck_reach_reason(impact->reach, "build.ninja");
    impact->stale = !reason && ck_reach_is_stale(impact->reach);
    if (reason)
        impact->reason_for_all = g_strconcat(reason, ", which CMake reads", NULL);
    else if (impact->stale)
        impact->reason_for_all = g_strdup("CMake's files are newer than build.ninja");
}

CkImpact *ck_impact_new(const CkTree *tree, const CkChanges *changes, bool regenerated)
{
    CkImpact *impact = g_new0(CkImpact, 1);
    impact->tree = tree;
    impact->regenerated = regenerated;
    impact->changes = changes;
    impact->has_globs = ck_tree_has_globs(tree->dir);
    impact->reason_for_all = g_strdup(changes->unknown);
    for (guint i = 0; i < changes->paths->len; i++) {
        const char *path = changes->paths->pdata[i];
        impact->matters |= !is_bystander(impact, path);
        if (is_cmake_file(path) && ck_path_below(path, tree->root))
            affect_all(impact, path, "changed, which is a CMake file");
    }
    if (!impact->reason_for_all && changes->paths->len > 0)
        read_tree(impact, tree);
    return impact;
}

void ck_impact_free(CkImpact *impact)
{
    g_clear_pointer(&impact->reach, ck_reach_free);
    g_free(impact->reason_for_all);
    g_free(impact);
}

bool ck_impact_is_stale(const CkImpact *impact)
{
    return impact->stale;
}

const char *ck_impact_reason_for_all(const CkImpact *impact)
{
    return impact->reason_for_all;
}

static const char *follow_path(const CkImpact *impact, const CkTest *test, const char *text,
                               bool *is_built)
{
    g_autofree char *path = g_canonicalize_filename(text, test->dir);
    /* A bare program is a target's name in a placeholder, and in add_test's old form. */
    const bool names_target = !strchr(text, '/') && g_str_equal(text, test->command->pdata[0]) &&
                              ck_reach_is_built(impact->reach, text);
    /* CMake has a phony name for some folders. */
    if (!names_target && ck_is_dir(path))
        return NULL;
    /* A plain argument, such as "test" or "install", may be one of ninja's names by chance. */
    *is_built |= names_target || (strchr(text, '/') && ck_reach_is_built(impact->reach, path));
    return ck_reach_reason(impact->reach, names_target ? text : path);
}

static const char *follow_test(const CkImpact *impact, const CkTest *test)
{
    g_autoptr(GPtrArray) paths = ck_test_paths(test);
    g_autofree char *in_configuration = ck_test_program_of_configuration(test, impact->tree);
    if (in_configuration)
        g_ptr_array_add(paths, g_steal_pointer(&in_configuration));
    const char *reason = NULL;
    bool is_built = false;
    for (guint i = 0; i < paths->len; i++) {
        const char *found = follow_path(impact, test, paths->pdata[i], &is_built);
        reason = reason ? reason : found;
    }
    if (!reason && !is_built && impact->matters)
        return "its command names nothing that is built here, so it may use anything";
    return reason;
}

void ck_impact_survey(CkImpact *impact, const GPtrArray *tests)
{
    if (!impact->reach || impact->reason_for_all)
        return;
    for (guint i = 0; i < tests->len; i++)
        follow_test(impact, tests->pdata[i]);
    for (guint i = 0; i < impact->changes->paths->len; i++) {
        const char *path = impact->changes->paths->pdata[i];
        if (ck_is_dir(path))
            affect_all(impact, path, "changed, which is a whole folder");
        if (ck_reach_has_met(impact->reach, path) || !ck_path_below(path, impact->tree->root) ||
            is_bystander(impact, path) || is_header(path))
            continue;
        if (!is_source(path))
            affect_all(impact, path, "changed, and the build does not say what uses it");
        else if (impact->has_globs && !(impact->regenerated && ck_is_file(path)))
            affect_all(impact, path, "changed, and a glob may match it");
    }
}

const char *ck_impact_reason(CkImpact *impact, const CkTest *test)
{
    return impact->reason_for_all || !impact->reach ? impact->reason_for_all
                                                    : follow_test(impact, test);
}
