#include "base/file.h"
#include "base/text.h"
#include "tune/logic/merge_plan.h"

enum {
    SIZES = 12,
    KERNELS = 6
};

typedef struct {
    int speed; /* 0 while no file has the size */
    int kernel;
} Best;

static CkLogic *parse_logic(const char *text, size_t length)
{
    CkYamlDoc *doc = ck_yaml_parse(text, length, "x.yaml", NULL);
    return doc ? ck_logic_new(doc, NULL) : NULL;
}

static GBytes *merge(GBytes *const *texts, int count, const CkMergeOptions *options)
{
    g_autoptr(GPtrArray) inputs = ck_merge_inputs_new();
    for (int i = 0; i < count; i++) {
        CkMergeInput *input = ck_merge_inputs_add_file(inputs, "x.yaml");
        input->text = g_bytes_ref(texts[i]);
        input->is_base = i == 0;
    }
    g_autoptr(GPtrArray) warnings = ck_strings_new();
    g_autoptr(CkMergePlan) plan = ck_merge_plan_new(NULL, options, warnings);
    g_assert_true(ck_merge_plan_fold(plan, inputs, NULL));
    g_assert_cmpuint(plan->groups->len, ==, 1);
    const CkMergeGroup *group = plan->groups->pdata[0];
    return g_bytes_ref(group->text);
}

/* Long and short keys, repeats, and unused and shuffled solutions. Speeds never tie. */
static GBytes *random_logic(GRand *random, bool is_base, int *serial, Best *best)
{
    const int shift = g_rand_int_range(random, 0, KERNELS);
    g_autoptr(GString) text = g_string_new("[{}, name, gfx90a, [], {OperationType: GEMM}, [");
    for (int i = 0; i < KERNELS; i++)
        g_string_append_printf(text, "{Kernel: %d, SolutionIndex: 0}, ", (i + shift) % KERNELS);
    g_string_append(text, "], [], [");
    for (int rows = g_rand_int_range(random, 0, 10); rows > 0; rows--) {
        const int size = g_rand_int_range(random, 0, SIZES);
        const int at = g_rand_int_range(random, 0, KERNELS);
        const int speed = g_rand_int_range(random, 1, 100) * 1000 + (*serial)++;
        /* A base keeps its repeated short keys, as in Tensile's merge. */
        const bool is_long = is_base || g_rand_boolean(random);
        g_string_append_printf(text, "[[%d, 1, 1, 1%s], [%d, %d]], ", size,
                               is_long ? ", 9, 9, 9, 9" : "", at, speed);
        if (speed > best[size].speed)
            best[size] = (Best){speed, (at + shift) % KERNELS};
    }
    g_string_append(text, "], null]");
    return g_bytes_new(text->str, text->len);
}

static void assert_best(const CkYaml *root, Best *best)
{
    const CkYaml *solutions = ck_yaml_at(root, 5);
    const CkYaml *table = ck_yaml_at(root, 7);
    bool used[KERNELS] = {0};
    size_t kernels = 0;
    for (size_t i = 0; i < ck_yaml_length(table); i++) {
        const CkYaml *size = ck_yaml_at(ck_yaml_at(table, i), 0);
        const CkYaml *choice = ck_yaml_at(ck_yaml_at(table, i), 1);
        const int64_t at = ck_yaml_int(ck_yaml_at(choice, 0), NULL, -1);
        Best *expected = &best[ck_yaml_int(ck_yaml_at(size, 0), NULL, 0)];
        g_assert_cmpuint(ck_yaml_length(size), ==, 4);
        g_assert_cmpint(ck_yaml_int(ck_yaml_at(choice, 1), NULL, -1), ==, expected->speed);
        g_assert_cmpint(ck_yaml_int(ck_yaml_at(solutions, at), "Kernel", -1), ==, expected->kernel);
        g_assert_cmpint(ck_yaml_int(ck_yaml_at(solutions, at), "SolutionIndex", -1), ==, at);
        kernels += !used[expected->kernel];
        used[expected->kernel] = true;
        expected->speed = 0;
    }
    g_assert_cmpuint(ck_yaml_length(solutions), ==, kernels);
    for (int size = 0; size < SIZES; size++)
        g_assert_cmpint(best[size].speed, ==, 0);
}

static void test_each_size_gets_its_fastest_kernel(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 500; round++) {
        g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        Best best[SIZES] = {0};
        int serial = 0;
        for (int file = 0; file <= round % 6; file++)
            g_ptr_array_add(texts, random_logic(random, file == 0, &serial, best));
        g_autoptr(GBytes) text =
            merge((GBytes **)texts->pdata, (int)texts->len, &(CkMergeOptions){.prune = true});
        g_autoptr(CkLogic) merged = ck_logic_parse(text, "merged", NULL);
        assert_best(merged->doc->root, best);
    }
}

/* All that real files have: ties, zeros, repeats, assertions, and a broken timer now and then. Each
 * kernel asserts one of three strides, or none. */
static GBytes *untidy_logic(GRand *random, const char *library_type)
{
    static const char *const speeds[] = {"0.0",   "10",   "10.0", "25.5",
                                         "300.0", "7000", ".inf", "-1"};
    static const char *const endings[] = {"", "", ", 8, 8, 8, 8", ", 9, 9, 9, 9"};
    const int shift = g_rand_int_range(random, 0, 2 * KERNELS);
    const int forms = g_rand_int_range(random, 1, 5);
    GString *text = g_string_new("[{}, name, gfx90a, [], {OperationType: GEMM}, [");
    for (int i = 0; i < KERNELS; i++) {
        const int kernel = (i + shift) % (2 * KERNELS);
        g_string_append_printf(text, "{Kernel: %d", kernel);
        if (kernel % 4)
            g_string_append_printf(text, ", AssertStrideAEqual: {1: %d}", kernel % 4);
        g_string_append(text, "}, ");
    }
    g_string_append(text, "], [], [");
    for (int rows = g_rand_int_range(random, 0, 16); rows > 0; rows--) {
        const int size = g_rand_int_range(random, 0, 4);
        const char *ending = endings[3 - g_rand_int_range(random, 0, forms)];
        const int solution = g_rand_int_range(random, 0, KERNELS);
        const char *speed = speeds[g_rand_int_range(random, 0, G_N_ELEMENTS(speeds))];
        g_string_append_printf(text, "[[%d, 1, 1, 1%s], [%d, %s]], ", size, ending, solution,
                               speed);
    }
    g_string_append_printf(text, "], null, null, DeviceEfficiency, %s]", library_type);
    return g_string_free_to_bytes(text);
}

typedef struct {
    int64_t size;
    int64_t kernel;
    double speed; /* -1 for an impossible one */
} Fact;

static Fact fact_at(const CkLogic *logic, guint index)
{
    const CkLogicRow *row = &g_array_index(logic->rows, CkLogicRow, index);
    const double speed = ck_yaml_double(row->speed, NULL, -1);
    return (Fact){ck_yaml_int(ck_yaml_at(row->size, 0), NULL, -1),
                  ck_yaml_int(ck_yaml_at(logic->solutions, row->solution), "Kernel", -1),
                  speed > 1e6 ? -1 : speed};
}

/* Whether it has this very row, or unless `exactly` one as fast for the same calls. */
static bool has_row(const CkLogic *logic, Fact wanted, bool exactly)
{
    for (guint i = 0; i < logic->rows->len; i++) {
        const Fact fact = fact_at(logic, i);
        if (fact.size == wanted.size &&
            (exactly ? fact.kernel == wanted.kernel && fact.speed == wanted.speed
                     : fact.kernel % 4 == wanted.kernel % 4 && fact.speed >= wanted.speed))
            return true;
    }
    return false;
}

static void assert_base_stays(const CkLogic *base, const CkLogic *merged)
{
    bool named[KERNELS] = {0};
    g_assert_cmpuint(merged->rows->len, >=, base->rows->len);
    for (guint i = 0; i < base->rows->len; i++) {
        const CkLogicRow *row = &g_array_index(base->rows, CkLogicRow, i);
        const Fact before = fact_at(base, i);
        const Fact after = fact_at(merged, i);
        g_assert_true(ck_yaml_equal(row->size, g_array_index(merged->rows, CkLogicRow, i).size));
        g_assert_true(after.speed > before.speed ||
                      (after.speed == before.speed && after.kernel == before.kernel));
        named[row->solution] = true;
    }
    for (guint i = 0; i < KERNELS; i++) {
        bool stays = named[i];
        for (guint j = 0; j < merged->solutions->length; j++)
            stays |= ck_yaml_int(merged->solutions->items[j], "Kernel", -1) ==
                     ck_yaml_int(base->solutions->items[i], "Kernel", -2);
        g_assert_true(stays);
    }
    for (guint i = base->rows->len; i < merged->rows->len; i++)
        g_assert_cmpfloat(fact_at(merged, i).speed, >=, 0);
}

static void test_no_size_ends_slower_or_missing(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 1000; round++) {
        const CkMergeOptions options = {.no_trim = round & 1, .tags = round & 2};
        const int count = 2 + round % 3;
        GBytes *texts[4];
        CkLogic *inputs[4];
        for (int i = 0; i < count; i++) {
            texts[i] = untidy_logic(random, round & 4 ? "Equality" : "null");
            inputs[i] = ck_logic_parse(texts[i], "input", NULL);
        }
        g_autoptr(GBytes) text = merge(texts, count, &options);
        g_autoptr(CkLogic) merged = ck_logic_parse(text, "merged", NULL);
        assert_base_stays(inputs[0], merged);
        for (guint row = 0; row < merged->rows->len; row++) {
            bool was_given = false;
            for (int i = 0; i < count; i++)
                was_given |= has_row(inputs[i], fact_at(merged, row), true);
            g_assert_true(was_given);
        }
        for (int i = 0; i < count; i++) {
            for (guint row = 0; row < inputs[i]->rows->len; row++) {
                const Fact given = fact_at(inputs[i], row);
                g_assert_true(given.speed < 0 || has_row(merged, given, false));
            }
            const CkMergeOptions forced = {.force = round & 8, .no_eff = round & 16};
            g_autoptr(GBytes) twice = merge((GBytes *[]){texts[i], texts[i]}, 2, &forced);
            g_assert_true(g_bytes_equal(twice, texts[i]));
            ck_logic_free(inputs[i]);
            g_bytes_unref(texts[i]);
        }
    }
}

static void test_a_cut_file_is_refused_or_has_every_row(void)
{
    static const char *const fixtures[] = {"logic.yaml", "mapping.yaml"};
    for (size_t i = 0; i < G_N_ELEMENTS(fixtures); i++) {
        g_autofree char *path =
            g_build_filename(CK_SOURCE_DIR, "tests/fixtures/tuning_files", fixtures[i], NULL);
        size_t length = 0;
        g_autofree char *text = ck_file_read(path, CK_MIB, &length, NULL);
        g_autoptr(CkLogic) whole = parse_logic(text, length);
        g_assert_nonnull(whole);
        while (length-- > 0) {
            g_autoptr(CkLogic) cut = parse_logic(text, length);
            if (!cut)
                continue;
            g_assert_cmpuint(cut->rows->len, ==, whole->rows->len);
            g_assert_true(ck_yaml_equal(cut->solutions, whole->solutions));
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tune-logic/fastest-kernel", test_each_size_gets_its_fastest_kernel);
    g_test_add_func("/tune-logic/nothing-lost", test_no_size_ends_slower_or_missing);
    g_test_add_func("/tune-logic/cut-file", test_a_cut_file_is_refused_or_has_every_row);
    return g_test_run();
}
