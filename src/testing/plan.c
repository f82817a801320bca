#include "testing/plan.h"

#include "base/dry_run.h"
#include "base/message.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "graph/ignored.h"
#include "testing/discovery.h"
#include "testing/needs.h"
#include "tree/multi_config.h"

#define EVERYTHING "all"

void ck_test_plan_clear(CkTestPlan *plan)
{
    g_clear_pointer(&plan->selection, ck_test_selection_free);
    g_clear_pointer(&plan->built, g_ptr_array_unref);
    g_clear_pointer(&plan->programs, g_ptr_array_unref);
    g_clear_pointer(&plan->query.among, g_ptr_array_unref);
    g_clear_pointer(&plan->query.impact, ck_impact_free);
    g_clear_pointer(&plan->changes, ck_changes_free);
}

static GHashTable *string_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static bool run_ninja(CkTestPlan *plan, const GPtrArray *arguments, CkNinjaResult *result,
                      GError **error)
{
    CkNinjaRequest request = plan->ninja;
    request.arguments = arguments;
    request.quiet_when_idle = true;
    plan->ninja.continues_log = true;
    return ck_ninja_build(plan->tree, &request, result, error);
}

static bool regenerate(CkTestPlan *plan, GError **error)
{
    if (!ck_dir_has(plan->tree->dir, "CMakeCache.txt"))
        return true;
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    g_ptr_array_add(arguments, (gpointer) "build.ninja");
    g_auto(CkNinjaResult) result = {0};
    return run_ninja(plan, arguments, &result, error);
}

bool ck_test_plan_narrow_to_changed(CkTestPlan *plan, const char *ref, GError **error)
{
    CkTree *tree = plan->tree;
    plan->changes = ck_changes_find(tree->root, tree->dir, ref, error);
    if (!plan->changes || !ck_ignored_find(plan->changes, tree, true, error))
        return false;
    CkEffects *effects =
        ck_effects_read(tree, plan->changes, plan->builds ? &plan->ninja : NULL, error);
    plan->query.impact = effects ? ck_impact_new(effects) : NULL;
    return effects && ck_signals_check(error);
}

const char *ck_test_plan_reason(const CkTestPlan *plan, const CkTest *test)
{
    const char *reason = ck_impact_reason(plan->query.impact, test);
    return reason ? reason : "shares a fixture with an affected test";
}

bool ck_test_plan_is_built(const CkTestPlan *plan, const CkTest *test)
{
    return ck_test_is_built(test, plan->tree, plan->selection->targets);
}

static bool select_again(CkTestPlan *plan, GError **error)
{
    g_clear_pointer(&plan->selection, ck_test_selection_free);
    plan->selection = ck_tests_select(plan->tree, &plan->query, error);
    if (!plan->selection)
        return false;
    if (plan->query.impact && !plan->announced)
        ck_impact_announce(plan->query.impact);
    plan->announced = true;
    return true;
}

/* Builds `needs`, and adds them to `built`. A target that has gone with
 * a regeneration is no failure: the next selection no longer has it. */
static bool build(CkTestPlan *plan, GHashTable *needs, GHashTable *built, GError **error)
{
    g_autoptr(GPtrArray) arguments = ck_strings_of_keys(needs);
    g_auto(CkNinjaResult) result = {0};
    g_autoptr(GError) cause = NULL;
    if (run_ninja(plan, arguments, &result, &cause)) {
        for (guint i = 0; i < arguments->len; i++)
            g_hash_table_add(built, g_strdup(arguments->pdata[i]));
        return true;
    }
    if (!result.unknown_target || !g_hash_table_contains(needs, result.unknown_target)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    ck_note("Going on without %s", result.unknown_target);
    g_hash_table_add(built, g_strdup(result.unknown_target));
    return true;
}

/* `ninja && ctest`: any test may use what no command names, such as a plug-in. */
static bool takes_every_test(const CkTestPlan *plan)
{
    const CkTestSelection *selection = plan->selection;
    const CkTestQuery *query = &plan->query;
    if (selection->names->len > 0 || query->among)
        return false;
    if (query->impact)
        return ck_impact_reason_for_all(query->impact) &&
               selection->chosen->len == selection->known->len;
    if (plan->asks_for_all || ck_test_query_has_conditions(query))
        return plan->asks_for_all;
    return !plan->tree->test_preset || selection->chosen->len == selection->known->len;
}

/* Returns the first of `tests` whose command names nothing that is built, or NULL. */
static const CkTest *add_needs(const CkTestPlan *plan, const GPtrArray *tests, GHashTable *needs)
{
    const CkTest *unsure = NULL;
    for (guint i = 0; i < tests->len; i++) {
        const CkTest *test = tests->pdata[i];
        /* A case that was disabled may since have been enabled in its source. */
        if (test->is_disabled && test->discovery == CK_DISCOVERY_NONE)
            continue;
        if (!ck_test_add_needs(test, plan->tree, plan->selection->targets, needs) && !unsure)
            unsure = test;
    }
    return unsure;
}

static gboolean is_in_set(gpointer key, gpointer value G_GNUC_UNUSED, gpointer set)
{
    return g_hash_table_contains(set, key);
}

/* What is still to be built for the selection. */
static GHashTable *find_unbuilt(const CkTestPlan *plan, GHashTable *built)
{
    const CkTestSelection *selection = plan->selection;
    GHashTable *needs = string_set_new();
    const CkTest *unsure = add_needs(plan, selection->tests, needs);
    add_needs(plan, selection->may_gain, needs);
    for (guint i = 0; i < selection->program_names->len; i++) {
        char *need =
            ck_program_need(selection->program_names->pdata[i], plan->tree, selection->targets);
        if (need)
            g_hash_table_add(needs, need);
    }
    if (plan->query.impact && selection->tests->len > 0)
        ck_impact_add_needs(plan->query.impact, needs);
    if (unsure || (takes_every_test(plan) && selection->known->len > 0))
        g_hash_table_add(needs, g_strdup(EVERYTHING));
    g_hash_table_foreach_remove(needs, is_in_set, built);
    if (unsure && g_hash_table_contains(needs, EVERYTHING))
        ck_note("The command of %s names nothing that is built here, so everything is. "
                "--no-build leaves that out.",
                unsure->name);
    return needs;
}

/* A program that crashes when asked for its cases spoils the listing, but its source may have been
 * mended since. So may the CMake code. */
static GHashTable *find_unbuilt_for_listing(const CkTestPlan *plan, GHashTable *built)
{
    g_autoptr(CkTargets) targets = ck_targets_new(plan->tree);
    g_autoptr(GPtrArray) programs = ck_discovering_programs(plan->tree, targets, NULL);
    GHashTable *needs = string_set_new();
    for (guint i = 0; i < programs->len; i++)
        ck_test_add_needs(programs->pdata[i], plan->tree, targets, needs);
    if (programs->len == 0)
        g_hash_table_add(needs, g_strdup(EVERYTHING));
    g_hash_table_foreach_remove(needs, is_in_set, built);
    return needs;
}

static bool select_and_build(CkTestPlan *plan, GError **error)
{
    g_autoptr(GHashTable) built = string_set_new();
    const CkImpact *impact = plan->query.impact;
    for (bool is_fresh = impact && !ck_impact_reason_for_all(impact);; is_fresh = true) {
        g_autoptr(GError) cause = NULL;
        const bool is_listed = select_again(plan, &cause);
        if (!ck_signals_check(error))
            return false;
        g_autoptr(GHashTable) needs =
            is_listed ? find_unbuilt(plan, built) : find_unbuilt_for_listing(plan, built);
        const bool is_done = g_hash_table_size(needs) == 0;
        if (is_done && !is_listed)
            g_propagate_error(error, g_steal_pointer(&cause));
        if (is_done && (is_fresh || !is_listed)) {
            plan->built = ck_strings_of_keys(built);
            return is_listed;
        }
        if (!(is_done ? regenerate(plan, error) : build(plan, needs, built, error)))
            return false;
    }
}

static char *find_program(const CkTestPlan *plan, const char *name)
{
    CkTargets *targets = plan->selection->targets;
    char *program = ck_program_find(name, plan->tree, targets, !plan->builds);
    if (program || !ck_dry_run() || !plan->builds)
        return program;
    g_autofree char *need = ck_program_need(name, plan->tree, targets);
    if (need && ck_targets_file_kind(targets, need))
        return g_canonicalize_filename(need, plan->tree->dir);
    return need ? ck_tree_usual_program(plan->tree, name) : NULL;
}

static void add_programs(CkTestPlan *plan)
{
    const CkTestSelection *selection = plan->selection;
    plan->programs = ck_tests_new();
    for (guint i = 0; i < selection->program_names->len; i++) {
        const char *name = selection->program_names->pdata[i];
        char *path = find_program(plan, name);
        if (!path)
            continue;
        CkTest *program = ck_test_new(name, plan->tree->dir);
        g_ptr_array_add(program->command, path);
        program->key = ck_test_key(name, program->command);
        g_ptr_array_add(plan->programs, program);
        g_ptr_array_add(selection->chosen, program);
        g_ptr_array_add(selection->tests, program);
    }
}

bool ck_test_plan_prepare(CkTestPlan *plan, GError **error)
{
    if (!(plan->builds ? select_and_build(plan, error) : select_again(plan, error)))
        return false;
    add_programs(plan);
    if (plan->query.impact)
        ck_impact_release_ref(plan->query.impact);
    return true;
}
