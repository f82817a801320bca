#include "testing/list.h"

#include "base/path.h"
#include "base/text.h"
#include "format/json.h"

#define NOT_BUILT "_NOT_BUILT"

static void add_strings(GPtrArray *strings, const CkJson *array, size_t first)
{
    for (size_t i = first; i < ck_json_length(array); i++) {
        const char *text = ck_json_string(ck_json_at(array, i), NULL);
        g_ptr_array_add(strings, g_strdup(text ? text : ""));
    }
}

static GPtrArray *list_called(const CkTest *test, const char *property)
{
    const struct {
        const char *property;
        GPtrArray *list;
    } lists[] = {
        {"LABELS", test->labels},
        {"ENVIRONMENT", test->environment},
        {"ENVIRONMENT_MODIFICATION", test->environment_changes},
        {"REQUIRED_FILES", test->required_files},
        {"FIXTURES_SETUP", test->fixtures_set_up},
        {"FIXTURES_REQUIRED", test->fixtures_required},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (g_str_equal(property, lists[i].property))
            return lists[i].list;
    return NULL;
}

static void add_texts(GPtrArray *texts, const CkJson *json)
{
    if (json->text)
        g_ptr_array_add(texts, g_strdup(json->text));
    for (size_t i = 0; i < ck_json_length(json); i++)
        add_texts(texts, ck_json_at(json, i));
}

/* ctest lists only the properties that differ from their defaults. */
static void read_property(CkTest *test, const CkJson *property, const char *build_dir)
{
    static const char *const fixtures[] = {"FIXTURES_SETUP", "FIXTURES_CLEANUP", NULL};
    static const char *const resources[] = {"RUN_SERIAL", "RESOURCE_GROUPS", "PROCESSORS", NULL};
    static const char *const judges[] = {"PASS_REGULAR_EXPRESSION",
                                         "FAIL_REGULAR_EXPRESSION",
                                         "SKIP_REGULAR_EXPRESSION",
                                         "TIMEOUT_AFTER_MATCH",
                                         "WILL_FAIL",
                                         NULL};
    const char *name = ck_json_string(property, "name");
    if (!name)
        return;
    add_texts(test->properties, property);
    GPtrArray *list = list_called(test, name);
    if (list)
        add_strings(list, ck_json_get(property, "value"), 0);
    test->is_fixture |= g_strv_contains(fixtures, name);
    test->claims_resources |= g_strv_contains(resources, name);
    test->judged_by_status &= !g_strv_contains(judges, name);
    test->is_disabled |= g_str_equal(name, "DISABLED");
    test->has_skip_status |= g_str_equal(name, "SKIP_RETURN_CODE");
    const char *value = ck_json_string(property, "value");
    if (value && g_str_equal(name, "WORKING_DIRECTORY")) {
        g_free(test->dir);
        test->dir = g_canonicalize_filename(value, build_dir);
    }
}

/* The modules of gtest, Catch2 and doctest all add TARGET_NOT_BUILT, some with a hash after it. */
static void recognise_discovery(CkTest *test, const char *name_in_command)
{
    char *program = test->command->pdata[0];
    char *suffix = strstr(program, NOT_BUILT);
    test->is_placeholder = strstr(test->name, NOT_BUILT) && test->command->len == 1;
    if (suffix && g_str_equal(program, test->name))
        *suffix = '\0';
    if (ck_strings_contain(test->command, "--gtest_also_run_disabled_tests"))
        test->discovery = CK_DISCOVERY_GTEST;
    else if (!g_str_equal(name_in_command, test->name))
        test->discovery = CK_DISCOVERY_OTHER;
}

static CkTest *read_test(const CkJson *item, const char *build_dir)
{
    const CkJson *command = ck_json_get(item, "command");
    const char *name = ck_json_string(item, "name");
    const char *name_in_command = ck_json_string(ck_json_at(command, CK_WRAPPER_NAME_INDEX), NULL);
    if (!name || !name_in_command || ck_json_length(command) <= CK_WRAPPER_NAME_INDEX + 1 ||
        g_strcmp0(ck_json_string(ck_json_at(command, 1), NULL), CK_WRAPPER_COMMAND) != 0)
        return NULL;
    CkTest *test = ck_test_new(name, build_dir);
    add_strings(test->command, command, CK_WRAPPER_NAME_INDEX + 1);
    test->key = ck_test_key(name_in_command, test->command);
    const CkJson *properties = ck_json_get(item, "properties");
    for (size_t i = 0; i < ck_json_length(properties); i++)
        read_property(test, ck_json_at(properties, i), build_dir);
    recognise_discovery(test, name_in_command);
    return test;
}

GPtrArray *ck_tests_parse_listing(const char *text, const char *build_dir, GError **error)
{
    /* The project's test files, or a verbose preset, may print lines around it. */
    const char *start = strstr(text, "{\n  \"backtraceGraph\"");
    const char *end = start ? strstr(start, "\n}") : NULL;
    g_autofree char *document = end ? g_strndup(start, (size_t)(end - start) + 2) : g_strdup(text);
    g_autoptr(CkJson) json = ck_json_parse(document, "ctest's list", error);
    if (!json)
        return NULL;
    const CkJson *items = ck_json_get(json, "tests");
    g_autoptr(GPtrArray) tests = ck_tests_new();
    for (size_t i = 0; i < ck_json_length(items); i++) {
        CkTest *test = read_test(ck_json_at(items, i), build_dir);
        if (!test) {
            ck_error_set(error, CK_ERROR_FORMAT, "ctest lists no usable command for test %zu",
                         i + 1);
            return NULL;
        }
        g_ptr_array_add(tests, test);
        test->number = tests->len;
    }
    return g_steal_pointer(&tests);
}

/* `arguments` select; without them `numbers` do, as for ck_ctest_select. */
static GPtrArray *ask_ctest(const CkTree *tree, const CkCtestOptions *options,
                            const GPtrArray *arguments, const GArray *numbers, GError **error)
{
    if (!ck_dir_has(tree->dir, "CTestTestfile.cmake"))
        return ck_tests_new();
    g_autoptr(CkScratch) scratch = ck_scratch_new(error);
    g_autoptr(CkProc) ctest = scratch ? ck_ctest_for_listing(tree, options, scratch, error) : NULL;
    if (!ctest || (!arguments && !ck_ctest_select(ctest, numbers, scratch, error)))
        return NULL;
    ck_proc_add_all(ctest, arguments ? arguments : options->fixtures);
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = ck_proc_capture(ctest, &cause);
    GPtrArray *tests = text ? ck_tests_parse_listing(text, tree->dir, &cause) : NULL;
    /* Not with ctest's status, which would say that a test has failed. */
    if (!tests)
        ck_error_set(error, CK_ERROR_FAILED, "cannot list the tests of %s: %s", tree->dir,
                     cause->message);
    return tests;
}

GPtrArray *ck_tests_list(const CkTree *tree, const CkCtestOptions *options, GError **error)
{
    return ask_ctest(tree, options, NULL, NULL, error);
}

static bool is_same_test(const CkTest *a, const CkTest *b)
{
    return g_str_equal(a->key, b->key) && g_str_equal(a->dir, b->dir);
}

/* ctest's lists have no numbers, but they all keep one order. */
static GHashTable *find_among(const GPtrArray *all, const GPtrArray *some)
{
    GHashTable *found = g_hash_table_new(NULL, NULL);
    for (guint i = 0, next = 0; i < all->len && next < some->len; i++) {
        if (!is_same_test(all->pdata[i], some->pdata[next]))
            continue;
        g_hash_table_add(found, all->pdata[i]);
        next++;
    }
    return found;
}

GHashTable *ck_tests_filter(const CkTree *tree, const CkCtestOptions *options, const GPtrArray *all,
                            GError **error)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    if (options->selecting)
        g_ptr_array_extend(arguments, options->selecting, NULL, NULL);
    g_ptr_array_add(arguments, (gpointer) "-FA");
    g_ptr_array_add(arguments, (gpointer) ".*");
    g_autoptr(GPtrArray) some = ask_ctest(tree, options, arguments, NULL, error);
    return some ? find_among(all, some) : NULL;
}

GHashTable *ck_tests_with_fixtures(const CkTree *tree, const CkCtestOptions *options,
                                   const GPtrArray *all, const GPtrArray *chosen, GError **error)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(unsigned));
    bool needs_fixtures = false;
    for (guint i = 0; i < chosen->len; i++) {
        const CkTest *test = chosen->pdata[i];
        needs_fixtures |= test->fixtures_required->len > 0;
        if (test->number)
            g_array_append_val(numbers, test->number);
    }
    g_autoptr(GPtrArray) some =
        needs_fixtures ? ask_ctest(tree, options, NULL, numbers, error) : ck_tests_new();
    if (!some)
        return NULL;
    GHashTable *found = find_among(all, some);
    for (guint i = 0; i < chosen->len; i++)
        g_hash_table_add(found, chosen->pdata[i]);
    return found;
}
