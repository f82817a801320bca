#include "testing/select.h"

#include "base/path.h"
#include "base/text.h"
#include "testing/discovery.h"
#include "testing/list.h"
#include "testing/name_pattern.h"
#include "testing/needs.h"

typedef struct {
    const CkTree *tree;
    const CkTestQuery *query;
    CkTestSelection *selection;
    /* Sets of CkTest. */
    GHashTable *named;        /* with the discovering programs that are named */
    GHashTable *passes_ctest; /* NULL when ctest has no filter */
    GHashTable *affected;
    /* Whether a name could be that of a case which is new since the last build. */
    bool may_name_gtest_case;
    bool may_name_other_case;
} Search;

bool ck_test_query_has_conditions(const CkTestQuery *query)
{
    const GPtrArray *selecting = query->ctest.selecting;
    return query->label || query->among || query->impact || (selecting && selecting->len > 0);
}

void ck_test_selection_free(CkTestSelection *selection)
{
    ck_targets_free(selection->targets);
    g_ptr_array_unref(selection->known);
    g_ptr_array_unref(selection->names);
    g_ptr_array_unref(selection->arguments);
    g_ptr_array_unref(selection->program_names);
    g_ptr_array_unref(selection->chosen);
    g_ptr_array_unref(selection->tests);
    g_ptr_array_unref(selection->may_gain);
    g_ptr_array_unref(selection->discovering);
    g_free(selection);
}

static const char *program_name(const Search *search, const CkTest *test)
{
    const char *program = ck_test_program(test, search->tree);
    const char *slash = strrchr(program, '/');
    return slash ? slash + 1 : program;
}

static bool fits(const Search *search, const char *text, const char *name)
{
    return search->query->names_may_be_parts ? ck_name_resembles(text, name)
                                             : ck_name_matches(text, name);
}

static bool runs_file(const Search *search, const CkTest *test, const char *output)
{
    for (guint i = 0; output && i < test->command->len; i++) {
        const char *argument = test->command->pdata[i];
        const char *relative = ck_path_in_tree(argument, search->tree);
        if (g_str_equal(relative ? relative : argument, output))
            return true;
    }
    return false;
}

static bool is_discovered(const Search *search, const CkTest *test)
{
    const GPtrArray *programs = search->selection->discovering;
    for (guint i = 0; i < programs->len; i++)
        if (ck_strings_contain(test->command,
                               ((const CkTest *)programs->pdata[i])->command->pdata[0]))
            return true;
    return false;
}

/* How a name fits the tests. A later kind says more. */
typedef enum {
    FITS_NOTHING,
    FITS_CASES,   /* only cases that programs have named */
    FITS_TESTS,   /* a test that the project's own code adds */
    FITS_PROGRAM, /* the program of some tests */
} Fit;

static Fit add_by_own_name(const Search *search, const char *name, bool exactly)
{
    const GPtrArray *known = search->selection->known;
    Fit fit = FITS_NOTHING;
    for (guint i = 0; i < known->len; i++) {
        CkTest *test = known->pdata[i];
        if (exactly ? !g_str_equal(test->name, name) : !fits(search, test->name, name))
            continue;
        g_hash_table_add(search->named, test);
        if (fit != FITS_TESTS)
            fit = is_discovered(search, test) ? FITS_CASES : FITS_TESTS;
    }
    return fit;
}

/* `output` is the file of the target `name`, or NULL. */
static bool add_by_program(const Search *search, const GPtrArray *tests, const char *name,
                           const char *output, bool takes_any_program)
{
    bool found = false;
    for (guint i = 0; i < tests->len; i++) {
        CkTest *test = tests->pdata[i];
        const char *program = ck_test_program(test, search->tree);
        const bool counts =
            takes_any_program || test->is_placeholder || ck_path_in_tree(program, search->tree);
        const bool has_name = fits(search, program_name(search, test), name) ||
                              (test->is_placeholder && fits(search, test->name, name));
        if (!(counts && has_name) && !runs_file(search, test, output))
            continue;
        g_hash_table_add(search->named, test);
        found = true;
    }
    return found;
}

/* A test's own name comes before its reading as a pattern or a program. Past the first name, only
 * the tree's own programs count: `python` or `true` is more likely meant for the test. */
static Fit add_named(const Search *search, const char *name, bool is_first)
{
    const CkTestSelection *selection = search->selection;
    const Fit exact =
        search->query->names_may_be_parts ? FITS_NOTHING : add_by_own_name(search, name, true);
    if (exact != FITS_NOTHING)
        return exact;
    const Fit fit = add_by_own_name(search, name, false);
    g_autofree char *output = ck_targets_output(selection->targets, name);
    if (output && ck_targets_file_kind(selection->targets, output) != CK_FILE_PROGRAM)
        g_clear_pointer(&output, g_free);
    const bool in_tests = add_by_program(search, selection->known, name, output, is_first);
    const bool discovers = add_by_program(search, selection->discovering, name, output, false);
    /* One that names no case is left to be run by itself. */
    return in_tests || (discovers && ck_name_is_pattern(name)) ? FITS_PROGRAM : fit;
}

/* Of any kind for the first name, which may be a custom target that has yet to make its program. */
static bool may_be_program(const Search *search, const char *name, bool is_first)
{
    CkTargets *targets = search->selection->targets;
    g_autofree char *need = ck_program_need(name, search->tree, targets);
    g_autofree char *program = ck_program_find(name, search->tree, targets, is_first);
    if (is_first)
        return need || program;
    return program || (need && ck_targets_file_kind(targets, need) == CK_FILE_PROGRAM);
}

/* "Gemm.Small" or "adds two rows", as against "input.csv" or "fast". */
static bool looks_like_case(const char *text)
{
    const char *dot = strrchr(text, '.');
    return (dot && g_ascii_isupper(dot[1])) || strchr(text, ' ');
}

static void suspect_new_case(Search *search, const char *name)
{
    search->may_name_other_case = true;
    search->may_name_gtest_case |= ck_name_is_pattern(name) || strchr(name, '.');
}

static void sort_out_operands(Search *search)
{
    CkTestSelection *selection = search->selection;
    const GPtrArray *operands = search->query->operands;
    bool names_cases = false;
    for (guint i = 0; operands && i < operands->len; i++) {
        char *operand = operands->pdata[i];
        if (*operand == '-' || !*operand) {
            g_ptr_array_add(selection->arguments, operand);
            continue;
        }
        const bool is_first = selection->names->len == 0;
        const Fit fit = add_named(search, operand, is_first);
        const bool is_program = fit == FITS_NOTHING && may_be_program(search, operand, is_first);
        const bool is_unknown = fit == FITS_NOTHING && !is_program;
        g_ptr_array_add(is_unknown && !is_first ? selection->arguments : selection->names, operand);
        if (is_unknown && is_first)
            selection->unknown_name = operand;
        if (is_program)
            g_ptr_array_add(selection->program_names, operand);
        names_cases |= fit == FITS_CASES || (is_first && is_unknown);
        if (is_unknown && (names_cases || looks_like_case(operand)))
            suspect_new_case(search, operand);
        if (fit == FITS_CASES && ck_name_is_pattern(operand))
            suspect_new_case(search, operand);
    }
}

static bool share_a_string(const GPtrArray *strings, GHashTable *set)
{
    for (guint i = 0; i < strings->len; i++)
        if (g_hash_table_contains(set, strings->pdata[i]))
            return true;
    return false;
}

/* A change that affects the set-up of a fixture affects the tests that need the fixture. */
static void find_affected(const Search *search)
{
    const GPtrArray *known = search->selection->known;
    CkImpact *impact = search->query->impact;
    g_autoptr(GHashTable) fixtures = g_hash_table_new(g_str_hash, g_str_equal);
    for (bool is_first_round = true, grew = true; grew; is_first_round = false) {
        grew = false;
        for (guint i = 0; i < known->len; i++) {
            CkTest *test = known->pdata[i];
            const bool is_affected = share_a_string(test->fixtures_required, fixtures) ||
                                     (is_first_round && ck_impact_reason(impact, test));
            if (!is_affected || !g_hash_table_add(search->affected, test))
                continue;
            for (guint j = 0; j < test->fixtures_set_up->len; j++)
                grew |= g_hash_table_add(fixtures, test->fixtures_set_up->pdata[j]);
        }
    }
}

static bool has_label(const CkTest *test, const char *part)
{
    for (guint i = 0; i < test->labels->len; i++)
        if (strstr(test->labels->pdata[i], part))
            return true;
    return false;
}

static bool is_in_suite(const Search *search, const CkTest *test)
{
    const char *label = search->query->label;
    return (!label || has_label(test, label)) &&
           (!search->passes_ctest || g_hash_table_contains(search->passes_ctest, test));
}

static bool is_named(const Search *search, const CkTest *test)
{
    return search->selection->names->len == 0 || g_hash_table_contains(search->named, test);
}

static void choose(const Search *search)
{
    CkTestSelection *selection = search->selection;
    const CkTestQuery *query = search->query;
    for (guint i = 0; i < selection->known->len; i++) {
        CkTest *test = selection->known->pdata[i];
        if (!is_named(search, test) || !is_in_suite(search, test))
            continue;
        const char *gtest_case = query->gtest_filter ? ck_command_gtest_case(test->command) : NULL;
        if ((query->among && !ck_strings_contain(query->among, test->name)) ||
            (query->impact && !g_hash_table_contains(search->affected, test)))
            selection->had_candidates = true;
        else if (gtest_case && !ck_name_passes_gtest_filter(gtest_case, query->gtest_filter))
            selection->filter_ruled_out = true;
        else
            g_ptr_array_add(selection->chosen, test);
    }
}

/* All of a gtest program's cases have the same labels, so one of them tells for a new one. */
static bool may_gain_case_in_suite(const Search *search, const CkTest *program)
{
    const CkTestQuery *query = search->query;
    const bool labels_decide = program->discovery == CK_DISCOVERY_GTEST &&
                               !query->ctest.selects_by_name && !search->tree->test_preset;
    const GPtrArray *known = search->selection->known;
    bool has_cases = false;
    for (guint i = 0; (labels_decide || query->among) && i < known->len; i++) {
        const CkTest *test = known->pdata[i];
        if (test->is_placeholder || !ck_strings_contain(test->command, program->command->pdata[0]))
            continue;
        has_cases = true;
        if (!query->among && is_in_suite(search, test))
            return true;
    }
    return !has_cases;
}

static void find_programs_that_may_gain(const Search *search)
{
    CkTestSelection *selection = search->selection;
    const CkTestQuery *query = search->query;
    for (guint i = 0; i < selection->discovering->len; i++) {
        CkTest *program = selection->discovering->pdata[i];
        const bool may_be_named = program->discovery == CK_DISCOVERY_GTEST
                                      ? search->may_name_gtest_case
                                      : search->may_name_other_case;
        if (!(may_be_named || is_named(search, program)) ||
            !may_gain_case_in_suite(search, program))
            continue;
        if (query->impact && !ck_impact_reason(query->impact, program))
            selection->had_candidates = true;
        else if (!query->among || query->among->len > 0)
            g_ptr_array_add(selection->may_gain, program);
    }
}

/* A program that failed as a whole may be no test of ctest's. */
static void find_failed_programs(const Search *search)
{
    const CkTestQuery *query = search->query;
    CkTestSelection *selection = search->selection;
    if (!query->among || query->label || query->impact || search->passes_ctest ||
        selection->names->len > 0)
        return;
    for (guint i = 0; i < query->among->len; i++)
        if (add_by_own_name(search, query->among->pdata[i], true) == FITS_NOTHING)
            g_ptr_array_add(selection->program_names, query->among->pdata[i]);
}

static bool add_fixtures(const Search *search, GError **error)
{
    const CkTestSelection *selection = search->selection;
    g_autoptr(GHashTable) all = ck_tests_with_fixtures(search->tree, &search->query->ctest,
                                                       selection->known, selection->chosen, error);
    for (guint i = 0; all && i < selection->known->len; i++)
        if (g_hash_table_contains(all, selection->known->pdata[i]))
            g_ptr_array_add(selection->tests, selection->known->pdata[i]);
    return all != NULL;
}

static CkTestSelection *selection_new(const CkTree *tree, GPtrArray *known)
{
    CkTestSelection *selection = g_new(CkTestSelection, 1);
    *selection = (CkTestSelection){
        .targets = ck_targets_new(tree),
        .known = known,
        .names = g_ptr_array_new(),
        .arguments = g_ptr_array_new(),
        .program_names = g_ptr_array_new(),
        .chosen = g_ptr_array_new(),
        .tests = g_ptr_array_new(),
        .may_gain = g_ptr_array_new(),
    };
    selection->discovering = ck_discovering_programs(tree, selection->targets, known);
    return selection;
}

CkTestSelection *ck_tests_select(const CkTree *tree, const CkTestQuery *query, GError **error)
{
    GPtrArray *known = ck_tests_list(tree, &query->ctest, error);
    if (!known)
        return NULL;
    g_autoptr(CkTestSelection) selection = selection_new(tree, known);
    const GPtrArray *selecting = query->ctest.selecting;
    const bool ctest_selects = tree->test_preset || (selecting && selecting->len > 0);
    g_autoptr(GHashTable) passes_ctest =
        ctest_selects ? ck_tests_filter(tree, &query->ctest, known, error) : NULL;
    if (ctest_selects && !passes_ctest)
        return NULL;
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) affected = g_hash_table_new(NULL, NULL);
    Search search = {tree, query, selection, named, passes_ctest, affected, false, false};
    sort_out_operands(&search);
    if (query->impact) {
        ck_impact_survey(query->impact, known);
        find_affected(&search);
    }
    choose(&search);
    find_programs_that_may_gain(&search);
    if (ck_test_query_has_conditions(query))
        g_ptr_array_set_size(selection->program_names, 0);
    find_failed_programs(&search);
    return add_fixtures(&search, error) ? g_steal_pointer(&selection) : NULL;
}
