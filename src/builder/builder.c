#include "builder/builder.h"

#include "base/dry_run.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/signals.h"
#include "base/text.h"
#include "builder/files.h"
#include "builder/prepare.h"
#include "graph/targets.h"
#include "tree/check.h"
#include "tree/origin.h"
#include "tree/tools.h"

#include <unistd.h>

bool ck_builder_clean(CkTree *tree, bool to_stderr, GError **error)
{
    if (!ck_tree_lock(tree, error))
        return false;
    g_autoptr(CkProc) ninja = ck_tree_ninja(tree);
    /* The target `clean` loads build.ninja twice, and is needed only for a project's own list. */
    if (!ck_dir_has(tree->dir, "CMakeFiles/clean_additional.cmake"))
        ck_proc_add(ninja, "-t", NULL);
    ck_proc_add(ninja, "clean", NULL);
    if (to_stderr)
        ninja->fds[1] = STDERR_FILENO;
    return ck_proc_run(ninja, error);
}

/* Of borrowed strings: the targets that are neither CMake's nor files. */
static GPtrArray *find_doubtful_targets(const CkTree *tree, const GPtrArray *arguments)
{
    GPtrArray *doubtful = ck_ninja_targets_among(arguments);
    g_autoptr(GPtrArray) known = ck_graph_targets(tree, NULL);
    for (guint i = doubtful->len; i-- > 0;)
        if (!known || ck_strings_contain(known, doubtful->pdata[i]) ||
            ck_is_file(doubtful->pdata[i]))
            g_ptr_array_remove_index(doubtful, i);
    return doubtful;
}

static bool ninja_succeeds(const CkTree *tree, const char *first, const char *second,
                           const char *third)
{
    g_autoptr(CkProc) ninja = ck_tree_ninja(tree);
    ck_proc_add(ninja, first, second, third, NULL);
    g_autofree char *output = ck_proc_capture(ninja, NULL);
    return output != NULL;
}

/* Hours of work must not be removed for a target that was mistyped. */
static bool check_targets(const CkTree *tree, const GPtrArray *arguments, GError **error)
{
    g_autoptr(GPtrArray) doubtful = find_doubtful_targets(tree, arguments);
    if (doubtful->len == 0 || ck_dry_run())
        return true;
    /* A tree that cannot bring itself up to date tells nothing. */
    if (ck_dir_has(tree->dir, "CMakeCache.txt") && !ninja_succeeds(tree, "build.ninja", NULL, NULL))
        return ck_signals_check(error);
    for (guint i = 0; i < doubtful->len; i++) {
        const char *name = doubtful->pdata[i];
        if (ninja_succeeds(tree, "-t", "query", name) || ck_signals_caught())
            continue;
        ck_error_set(error, CK_ERROR_NOT_FOUND, "unknown target '%s', so nothing was removed",
                     name);
        ck_graph_suggest_targets(tree, name, error);
        return false;
    }
    return ck_signals_check(error);
}

/* Only a tree that works, and in which nothing is asked to change, can tell. */
static bool knows_targets_after_reconfigure(const CkTree *tree, const CkConfigureRequest *request)
{
    if (request->asked.gpu || request->asked.dtypes || request->asked.build_type)
        return false;
    if ((request->preset && !request->preset_is_default) ||
        ck_builder_switches_preset(tree, request))
        return false;
    return !ck_tree_is_from_other_side(tree) && ck_tree_check_usable(tree, NULL);
}

static bool check_before_reconfigure(CkTree *tree, const CkBuildRequest *request, GError **error)
{
    if (!knows_targets_after_reconfigure(tree, &request->configure))
        return true;
    if (!ck_tree_lock(tree, error))
        return false;
    if (check_targets(tree, request->ninja.arguments, error))
        return true;
    ck_error_hint(error, "If only a new tree has it, run 'ck configure --reconfigure' first.");
    return false;
}

static bool names_file(const CkTree *tree, const GPtrArray *arguments)
{
    g_autoptr(GPtrArray) targets = ck_ninja_targets_among(arguments);
    for (guint i = 0; i < targets->len; i++)
        if (ck_builder_may_be_file(tree, targets->pdata[i]))
            return ck_tree_is_configured(tree);
    return false;
}

bool ck_builder_make(CkTree *tree, const CkBuildRequest *request, CkNinjaResult *result,
                     GError **error)
{
    const bool afresh = request->configure.mode != CK_CONFIGURE_UPDATE;
    const bool cleans = request->cleans_first && !afresh && ck_tree_is_configured(tree);
    if (afresh && !check_before_reconfigure(tree, request, error))
        return false;
    if (!ck_builder_prepare(tree, &request->configure, error))
        return false;
    if (cleans && !check_targets(tree, request->ninja.arguments, error))
        return false;
    if (cleans && !ck_builder_clean(tree, request->ninja.to_stderr, error))
        return false;
    const bool has_files = names_file(tree, request->ninja.arguments);
    if ((has_files ? ck_builder_build_files : ck_ninja_build)(tree, &request->ninja, result, error))
        return true;
    if (result->unknown_target)
        ck_graph_suggest_targets(tree, result->unknown_target, error);
    return false;
}
