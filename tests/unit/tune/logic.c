#include "base/file.h"
#include "tune/logic/merge_group.h"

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

/* Long and short keys, repeats, and unused and shuffled solutions. Speeds never tie. */
static CkLogic *random_logic(GRand *random, bool is_base, int *serial, Best *best)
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
    return parse_logic(text->str, text->len);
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
        g_autoptr(GPtrArray) groups = ck_merge_groups_new();
        Best best[SIZES] = {0};
        int serial = 0;
        for (int file = 0; file <= round % 6; file++)
            g_assert_true(ck_merge_groups_add(groups,
                                              random_logic(random, file == 0, &serial, best),
                                              &(CkMergeOptions){0}, NULL));
        g_assert_cmpuint(groups->len, ==, 1);
        const CkMergeGroup *group = groups->pdata[0];
        g_auto(CkMergedFile) file = {0};
        assert_best(ck_fold_finish(group->fold, &file), best);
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
            g_assert_cmpuint(ck_yaml_length(ck_yaml_at(cut->solutions, 1)), ==, 4);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tune-logic/fastest-kernel", test_each_size_gets_its_fastest_kernel);
    g_test_add_func("/tune-logic/cut-file", test_a_cut_file_is_refused_or_has_every_row);
    return g_test_run();
}
