/* Seeded: the parts of a group hold each of its candidates once. */
#include "tune/split/candidates.h"

enum {
    AXES = 4
};

static char *count_to(int length)
{
    GString *text = g_string_new("[0");
    for (int i = 1; i < length; i++)
        g_string_append_printf(text, ", %d", i);
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

static void mark(const CkYaml *const *lists, int axis, guint code, GHashTable *seen)
{
    if (axis == AXES) {
        g_assert_true(g_hash_table_add(seen, GUINT_TO_POINTER(code)));
        return;
    }
    for (size_t i = 0; i < ck_yaml_length(lists[axis]); i++)
        mark(lists, axis + 1, code * 10 + (guint)ck_yaml_int(ck_yaml_at(lists[axis], i), NULL, 0),
             seen);
}

static void check_cut(const int *lengths, guint wanted)
{
    g_autofree char *b = count_to(lengths[0]);
    g_autofree char *a = count_to(lengths[1]);
    g_autofree char *mapping = count_to(lengths[2]);
    g_autofree char *linked = count_to(lengths[3]);
    g_autofree char *text =
        g_strdup_printf("{BenchmarkCommonParameters: [A: [7, 8], B: %s], CustomKernels: [mine],"
                        " ForkParameters: [A: %s, WorkGroupMapping: %s, Groups: [[{C: 0}], %s]]}",
                        b, a, mapping, linked);
    g_autoptr(CkYamlDoc) doc = ck_yaml_parse(text, strlen(text), "group", NULL);
    const guint distinct = (guint)(lengths[0] * lengths[1] * lengths[3]);
    const guint total = distinct * (guint)lengths[2];
    g_autoptr(GPtrArray) parts = ck_candidates_cut(doc, doc->root, MIN(wanted, total));
    g_assert_cmpuint(parts->len, ==, MIN(wanted, total));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < parts->len; i++) {
        const CkYaml *fork = ck_yaml_get(parts->pdata[i], "ForkParameters");
        const CkYaml *common = ck_yaml_get(parts->pdata[i], "BenchmarkCommonParameters");
        const CkYaml *lists[AXES] = {ck_yaml_get(ck_yaml_at(common, 1), "B"),
                                     ck_yaml_get(ck_yaml_at(fork, 0), "A"),
                                     ck_yaml_get(ck_yaml_at(fork, 1), "WorkGroupMapping"),
                                     ck_yaml_at(ck_yaml_get(ck_yaml_at(fork, 2), "Groups"), 1)};
        const guint before = g_hash_table_size(seen);
        mark(lists, 0, 1, seen);
        g_assert_cmpuint((g_hash_table_size(seen) - before) * parts->len, <=, 3 * total);
        g_assert_true(wanted > distinct || ck_yaml_length(lists[2]) == (size_t)lengths[2]);
        g_assert_true(ck_yaml_truthy(parts->pdata[i], "CustomKernels") == (i + 1 == parts->len));
    }
    g_assert_cmpuint(g_hash_table_size(seen), ==, total);
}

static void test_parts_hold_each_candidate_once(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(20);
    for (int round = 0; round < 300; round++) {
        int lengths[AXES];
        for (int i = 0; i < AXES; i++)
            lengths[i] = g_rand_int_range(random, 1, 7);
        check_cut(lengths, (guint)g_rand_int_range(random, 1, 40));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/candidates/once", test_parts_hold_each_candidate_once);
    return g_test_run();
}
