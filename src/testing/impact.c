#include "testing/impact.h"

#include "base/path.h"
#include "base/text.h"
#include "graph/file_kinds.h"
#include "testing/earlier_tests.h"
#include "testing/run_time.h"

struct CkImpact {
    CkEffects *effects;
    CkEarlierTests *earlier; /* NULL unless the trees are compared */
    CkRunTime *run_time;     /* NULL before the survey */
};

CkImpact *ck_impact_new(CkEffects *effects)
{
    CkImpact *impact = g_new0(CkImpact, 1);
    impact->effects = effects;
    if (!effects->difference || effects->reason_for_all)
        return impact;
    g_autoptr(GError) cause = NULL;
    impact->earlier = ck_earlier_tests_read(effects->difference, &cause);
    if (!impact->earlier)
        effects->reason_for_all = g_strdup(cause->message);
    return impact;
}

void ck_impact_free(CkImpact *impact)
{
    g_clear_pointer(&impact->run_time, ck_run_time_free);
    g_clear_pointer(&impact->earlier, ck_earlier_tests_free);
    ck_effects_free(impact->effects);
    g_free(impact);
}

void ck_impact_announce(const CkImpact *impact)
{
    ck_effects_announce(impact->effects, "Every test");
}

void ck_impact_release_ref(CkImpact *impact)
{
    g_clear_pointer(&impact->effects->difference, ck_difference_free);
}

const char *ck_impact_reason_for_all(const CkImpact *impact)
{
    return impact->effects->reason_for_all;
}

static const char *follow_path(CkReach *reach, const CkTest *test, const char *text, bool *is_built)
{
    g_autofree char *path = g_canonicalize_filename(text, test->dir);
    /* A bare program is a target's name in a placeholder, and in add_test's old form. */
    const bool names_target = !strchr(text, '/') && g_str_equal(text, test->command->pdata[0]) &&
                              ck_reach_is_built(reach, text);
    /* CMake has a phony name for some folders. */
    if (!names_target && ck_is_dir(path))
        return NULL;
    /* A plain argument, such as "test" or "install", may be one of ninja's names by chance. */
    *is_built |= names_target || (strchr(text, '/') && ck_reach_is_built(reach, path));
    return ck_reach_reason(reach, names_target ? text : path);
}

static const char *follow_test(const CkImpact *impact, const CkTest *test)
{
    g_autoptr(GPtrArray) paths = ck_test_paths(test);
    g_autofree char *in_configuration =
        ck_test_program_of_configuration(test, impact->effects->tree);
    if (in_configuration)
        g_ptr_array_add(paths, g_steal_pointer(&in_configuration));
    const char *reason = NULL;
    bool is_built = false;
    for (guint i = 0; i < paths->len; i++) {
        const char *found = follow_path(impact->effects->reach, test, paths->pdata[i], &is_built);
        reason = reason ? reason : found;
    }
    if (!reason && impact->earlier)
        reason = ck_earlier_tests_reason(impact->earlier, test);
    /* In any case, since it notes what is to be built for the test. */
    const char *at_run_time =
        impact->run_time ? ck_run_time_reason(impact->run_time, test, paths) : NULL;
    reason = reason ? reason : at_run_time;
    if (!reason && !is_built && impact->effects->matters)
        return "its command names nothing that is built here, so it may use anything";
    return reason;
}

/* Data, as far as its name tells, which any test may open by a path that nothing shows. */
static bool may_be_data(const CkEffects *effects, const char *path)
{
    return !ck_file_is_bystander(path, effects->tree->root) && !ck_file_is_code(path) &&
           !ck_file_is_script(path) && !g_str_has_suffix(path, "/CMakeLists.txt");
}

static void look_for_data(CkEffects *effects, const GPtrArray *generated)
{
    for (guint i = 0; i < effects->changes->paths->len; i++) {
        const char *path = effects->changes->paths->pdata[i];
        if (!ck_reach_has_met(effects->reach, path) && ck_path_below(path, effects->tree->root) &&
            may_be_data(effects, path))
            ck_effects_affect_all(effects, path,
                                  "changed, and the build does not say what uses it");
    }
    for (guint i = 0; i < generated->len; i++) {
        const char *path = generated->pdata[i];
        if (!ck_reach_has_seen(effects->reach, path) && may_be_data(effects, path))
            ck_effects_affect_all(effects, path,
                                  "differs, and the build does not say what uses it");
    }
}

static bool mark(const CkImpact *impact)
{
    const bool differs = ck_effects_mark_differences(impact->effects);
    return (impact->run_time && ck_run_time_mark(impact->run_time)) || differs;
}

void ck_impact_survey(CkImpact *impact, const GPtrArray *tests)
{
    CkEffects *effects = impact->effects;
    if (!effects->reach || effects->reason_for_all)
        return;
    for (guint i = 0; i < tests->len; i++)
        follow_test(impact, tests->pdata[i]);
    g_autoptr(GPtrArray) generated =
        effects->difference ? ck_difference_list_generated(effects->difference) : ck_strings_new();
    look_for_data(effects, generated);
    if (effects->reason_for_all)
        return;
    if (!impact->run_time)
        impact->run_time = ck_run_time_new(effects, generated, tests);
    mark(impact);
    ck_effects_weigh_ignored(effects);
}

const char *ck_impact_reason(CkImpact *impact, const CkTest *test)
{
    const CkEffects *effects = impact->effects;
    if (effects->reason_for_all || !effects->reach)
        return effects->reason_for_all;
    const char *reason = follow_test(impact, test);
    return !reason && mark(impact) ? ck_impact_reason(impact, test) : reason;
}

void ck_impact_add_needs(const CkImpact *impact, GHashTable *needs)
{
    if (impact->run_time)
        ck_run_time_add_needs(impact->run_time, needs);
}
