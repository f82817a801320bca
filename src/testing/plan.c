#include "testing/plan.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "graph/targets.h"
#include "tree/multi_config.h"

void ck_test_plan_clear(CkTestPlan *plan)
{
    g_clear_pointer(&plan->selected, g_ptr_array_unref);
    g_clear_pointer(&plan->tests, g_ptr_array_unref);
    g_clear_pointer(&plan->unknown, g_ptr_array_unref);
    g_clear_pointer(&plan->programs, g_ptr_array_unref);
    g_clear_pointer(&plan->query.among, g_ptr_array_unref);
    g_clear_pointer(&plan->query.impact, ck_impact_free);
    g_clear_pointer(&plan->changes, ck_changes_free);
}

static bool run_ninja(CkTestPlan *plan, const GPtrArray *words, CkNinjaResult *result,
                      GError **error)
{
    CkNinjaRequest request = plan->ninja;
    request.arguments = words;
    request.quiet_when_idle = true;
    plan->ninja.continues_log = true;
    return ck_ninja_build(plan->tree, &request, result, error);
}

static bool build_one(CkTestPlan *plan, const char *target, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, (gpointer)target);
    g_auto(CkNinjaResult) result = {0};
    return run_ninja(plan, words, &result, error);
}

static bool regenerate(CkTestPlan *plan, GError **error)
{
    return !ck_dir_has(plan->tree->dir, "CMakeCache.txt") || build_one(plan, "build.ninja", error);
}

bool ck_test_plan_narrow_to_changed(CkTestPlan *plan, const char *ref, bool may_regenerate,
                                    GError **error)
{
    CkTree *tree = plan->tree;
    plan->changes = ck_changes_find(tree->root, tree->dir, ref, error);
    if (!plan->changes)
        return false;
    may_regenerate = may_regenerate && !ck_dry_run() && plan->changes->paths->len > 0;
    if (!may_regenerate || !ck_tree_has_globs(tree->dir)) {
        plan->query.impact = ck_impact_new(tree, plan->changes, false);
        if (!may_regenerate || !ck_impact_is_stale(plan->query.impact))
            return true;
        g_clear_pointer(&plan->query.impact, ck_impact_free);
    }
    if (!ck_tree_lock(tree, error) || !regenerate(plan, error))
        return false;
    plan->query.impact = ck_impact_new(tree, plan->changes, true);
    return true;
}

const char *ck_test_plan_reason(const CkTestPlan *plan, const CkTest *test)
{
    const char *reason = ck_impact_reason(plan->query.impact, test);
    return reason ? reason : "shares a fixture with an affected test";
}

/* A test's program may turn out not to be ninja's, or to have gone with a regeneration. */
static bool build(CkTestPlan *plan, const GPtrArray *words, GPtrArray *built, GError **error)
{
    g_auto(CkNinjaResult) result = {0};
    g_autoptr(GError) cause = NULL;
    if (run_ninja(plan, words, &result, &cause)) {
        for (guint i = 0; i < words->len; i++)
            g_ptr_array_add(built, g_strdup(words->pdata[i]));
        return true;
    }
    if (!result.unknown_target || !ck_strings_contain(words, result.unknown_target)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    ck_note("Going on without %s", result.unknown_target);
    g_ptr_array_add(built, g_strdup(result.unknown_target));
    g_ptr_array_add(plan->unknown, g_strdup(result.unknown_target));
    return true;
}

static bool has_test(const CkTestPlan *plan, const char *name)
{
    for (guint i = 0; i < plan->tests->len; i++)
        if (g_str_equal(((const CkTest *)plan->tests->pdata[i])->name, name))
            return true;
    return false;
}

/* The names in the query that ctest does not know, and that may be programs. */
static GPtrArray *other_names(const CkTestPlan *plan)
{
    const CkTestQuery *query = &plan->query;
    GPtrArray *names = g_ptr_array_new();
    if (plan->by_name && !has_test(plan, query->name))
        g_ptr_array_add(names, (gpointer)query->name);
    const bool only_among = query->among && !query->name && !query->label && !query->impact;
    for (guint i = 0; only_among && i < query->among->len; i++)
        if (!has_test(plan, query->among->pdata[i]))
            g_ptr_array_add(names, query->among->pdata[i]);
    return names;
}

static void announce(CkTestPlan *plan)
{
    const CkChanges *changes = plan->changes;
    const char *reason = ck_impact_reason_for_all(plan->query.impact);
    if (!changes->unknown)
        ck_note("%u file%s changed since %s", changes->paths->len, ck_plural(changes->paths->len),
                changes->since);
    if (reason)
        ck_note("Every test counts as affected: %s", reason);
    plan->announced = true;
}

static bool select_again(CkTestPlan *plan, GError **error)
{
    g_clear_pointer(&plan->selected, g_ptr_array_unref);
    g_clear_pointer(&plan->tests, g_ptr_array_unref);
    plan->tests = ck_tests_list(plan->tree, error);
    if (!plan->tests)
        return false;
    if (plan->query.impact)
        ck_impact_survey(plan->query.impact, plan->tests);
    if (plan->query.impact && !plan->announced)
        announce(plan);
    plan->selected = ck_tests_select(plan->tests, &plan->query, plan->builds);
    return true;
}

/* Target NAME usually makes DIR/NAME, so ninja is asked for that path only if the file is still
 * missing once the target is built. */
static bool is_left_to_target(const CkTestPlan *plan, const char *word, const GPtrArray *words,
                              const GPtrArray *built)
{
    const char *slash = strrchr(word, '/');
    if (!slash)
        return false;
    const bool exists = ck_dir_has(plan->tree->dir, word);
    return ck_strings_contain(built, slash + 1) ? exists || ck_dry_run()
                                                : !exists && ck_strings_contain(words, slash + 1);
}

/* A program in BUILD/bin need not be the work of a target of its name. */
static void add_other_words(const CkTestPlan *plan, const GPtrArray *targets, GPtrArray *words)
{
    g_autoptr(GPtrArray) others = other_names(plan);
    for (guint i = 0; i < others->len; i++) {
        g_autofree char *binary = ck_test_usual_binary(plan->tree, others->pdata[i]);
        if (ck_strings_contain(targets, others->pdata[i]))
            ck_strings_add_once(words, others->pdata[i]);
        if (binary)
            ck_strings_add_once(words, binary);
    }
}

/* What is still to be built for the selection. */
static GPtrArray *find_unbuilt(CkTestPlan *plan, const GPtrArray *targets, const GPtrArray *built)
{
    const bool is_target = plan->by_name && ck_strings_contain(targets, plan->query.name);
    for (guint i = plan->selected->len; is_target && i-- > 0;)
        if (((const CkTest *)plan->selected->pdata[i])->placeholder)
            g_ptr_array_remove_index(plan->selected, i);
    const CkTest *unsure = NULL;
    GPtrArray *words = ck_tests_targets(plan->selected, plan->by_name, plan->tree, targets,
                                        plan->unknown, &unsure);
    add_other_words(plan, targets, words);
    for (guint i = words->len; i-- > 0;)
        if (ck_strings_contain(built, words->pdata[i]) ||
            is_left_to_target(plan, words->pdata[i], words, built))
            g_ptr_array_remove_index(words, i);
    if (unsure && ck_strings_contain(words, "all"))
        ck_note("The command of %s names nothing that is built here, so everything is. "
                "--no-build leaves that out.",
                unsure->name);
    return words;
}

/* A program that crashes when asked for its cases spoils the listing, but its source may have been
 * mended since. Takes `failure`, and fails with it when there is nothing left to build. */
static bool build_unlistable(CkTestPlan *plan, GError *failure, const GPtrArray *targets,
                             GPtrArray *built, GError **error)
{
    g_autoptr(CkTest) test = ck_tests_find_unlistable(plan->tree->dir, failure);
    g_autoptr(GPtrArray) tests = g_ptr_array_new();
    if (test)
        g_ptr_array_add(tests, test);
    const CkTest *unsure = NULL;
    g_autoptr(GPtrArray) words =
        ck_tests_targets(tests, true, plan->tree, targets, plan->unknown, &unsure);
    if (words->len == 0 || ck_strings_contain(built, words->pdata[0])) {
        g_propagate_error(error, failure);
        return false;
    }
    g_error_free(failure);
    return build(plan, words, built, error);
}

static bool select_and_build(CkTestPlan *plan, GError **error)
{
    g_autoptr(GPtrArray) built = ck_strings_new();
    const CkImpact *impact = plan->query.impact;
    for (bool fresh = impact && !ck_impact_reason_for_all(impact);; fresh = true) {
        g_autoptr(GPtrArray) targets = ck_graph_targets(plan->tree, error);
        if (!targets)
            return false;
        GError *failure = NULL;
        if (!select_again(plan, &failure)) {
            if (!build_unlistable(plan, failure, targets, built, error))
                return false;
            continue;
        }
        g_autoptr(GPtrArray) words = find_unbuilt(plan, targets, built);
        if (words->len == 0 && fresh)
            return true;
        if (!(words->len ? build(plan, words, built, error) : regenerate(plan, error)))
            return false;
    }
}

/* Not a program that a renamed or moved target has left in BUILD/bin. */
static char *find_program(const CkTestPlan *plan, const char *name, bool is_target, bool has_cases)
{
    g_autofree char *binary = ck_test_usual_binary(plan->tree, name);
    const bool is_stray = binary && ck_strings_contain(plan->unknown, binary);
    if (is_stray && (has_cases || !is_target))
        return NULL;
    return ck_graph_target_program(plan->tree, name,
                                   is_stray                  ? CK_LOOK_FOR_NEWEST
                                   : is_target && !has_cases ? CK_LOOK_ANYWHERE
                                                             : CK_LOOK_IN_BIN);
}

/* BUILD/bin/NAME is run whole, even if ctest knows its cases one by one. */
static void add_programs(CkTestPlan *plan)
{
    g_autoptr(GPtrArray) others = other_names(plan);
    g_autoptr(GPtrArray) targets = others->len ? ck_graph_targets(plan->tree, NULL) : NULL;
    plan->programs = g_ptr_array_new_with_free_func((GDestroyNotify)ck_test_free);
    for (guint i = 0; i < others->len; i++) {
        const char *name = others->pdata[i];
        const bool is_target = targets && ck_strings_contain(targets, name);
        const bool has_cases = plan->by_name && plan->selected->len > 0;
        char *program = find_program(plan, name, is_target, has_cases);
        if (!program && ck_dry_run() && is_target && !has_cases)
            program = ck_tree_usual_program(plan->tree, name);
        if (!program)
            continue;
        CkTest *test = ck_test_new(name, plan->tree->dir);
        g_ptr_array_add(test->command, program);
        if (plan->by_name)
            g_ptr_array_set_size(plan->selected, 0);
        g_ptr_array_add(plan->programs, test);
        g_ptr_array_add(plan->selected, test);
    }
}

bool ck_test_plan_prepare(CkTestPlan *plan, GError **error)
{
    plan->unknown = ck_strings_new();
    if (!(plan->builds ? select_and_build(plan, error) : select_again(plan, error)))
        return false;
    if (plan->builds) {
        /* A placeholder that is still one now stays only if it was asked for. */
        g_ptr_array_unref(plan->selected);
        plan->selected = ck_tests_select(plan->tests, &plan->query, false);
    }
    add_programs(plan);
    return true;
}

bool ck_test_plan_fail_on_nothing(const CkTestPlan *plan, GError **error)
{
    const CkTestQuery *query = &plan->query;
    g_autoptr(GPtrArray) names = plan->by_name ? ck_graph_targets(plan->tree, NULL) : NULL;
    if (names && ck_strings_contain(names, query->name))
        return ck_fail(error, CK_ERROR_NOT_FOUND,
                       plan->builds ? "the target %s makes no program to run"
                                    : "%s is not built\nLeave out --no-build.",
                       query->name);
    if (plan->tests->len == 0 && !plan->by_name)
        return ck_fail(error, CK_ERROR_NOT_FOUND,
                       "%s has no tests\nA project may leave them out without BUILD_TESTING=ON, or "
                       "for some GPUs.",
                       plan->tree->dir);
    g_autoptr(GString) text = g_string_new("no test");
    if (query->name)
        g_string_append_printf(text, " called '%s'", query->name);
    if (query->label)
        g_string_append_printf(text, " with the label %s", query->label);
    if (query->gtest_filter && !plan->by_name)
        g_string_append_printf(text, " that passes the filter '%s'", query->gtest_filter);
    ck_error_set(error, CK_ERROR_NOT_FOUND, "there is %s", text->str);
    if (names) {
        for (guint i = 0; i < plan->tests->len; i++) {
            const CkTest *test = plan->tests->pdata[i];
            if (!ck_strings_contain(names, test->name))
                g_ptr_array_add(names, g_strdup(test->name));
        }
        ck_error_suggest(error, query->name, names);
    }
    ck_error_hint(error, "'ck test --list' shows the tests and their labels.");
    return false;
}
