#include "builder/ninja_log.h"
#include "base/file.h"

#include <fcntl.h>

enum {
    OUTPUTS = 8,
    SEEDS = 20,
};

static void write_at(const char *dir, const char *name, const char *text, time_t seconds)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_assert_true(ck_file_write(path, text, -1, NULL));
    const struct timespec times[] = {{.tv_sec = seconds}, {.tv_sec = seconds}};
    g_assert_cmpint(utimensat(AT_FDCWD, path, times, 0), ==, 0);
}

/* The build starts at second 100. Each output has up to three entries among damaged lines. */
static void check_random_log(GRand *random, const char *dir)
{
    static const char *const damaged[] = {"", "\n", "1\t2\n", "\t\t\t\n", "x\n"};
    g_autoptr(CkTree) tree = ck_tree_new(NULL, dir);
    g_autoptr(GString) log = g_string_new("# ninja log v5\n");
    bool unfinished[OUTPUTS];
    for (int i = 0; i < OUTPUTS; i++) {
        g_autofree char *name = g_strdup_printf("out %d", i);
        const bool written = g_rand_boolean(random);
        write_at(dir, name, "", written ? 100 : 99);
        unfinished[i] = false;
        for (int entries = g_rand_int_range(random, 0, 4); entries > 0; entries--) {
            const bool earlier = g_rand_boolean(random);
            g_string_append_printf(log, "1\t2\t%d000000000\t%s\tabc\n%s", earlier ? 99 : 100, name,
                                   damaged[g_rand_int_range(random, 0, G_N_ELEMENTS(damaged))]);
            unfinished[i] = written && earlier;
        }
    }
    if (g_rand_boolean(random))
        g_string_append(log, "1\t2\t100000000000\tout 0\ta");
    write_at(dir, ".ninja_log", log->str, 100);
    write_at(dir, CK_TREE_STATE_DIR "/building", "", 100);

    g_assert_true(ck_ninja_log_end(tree, false, NULL));
    g_autofree char *path = g_build_filename(dir, ".ninja_log", NULL);
    g_autofree char *after = ck_file_read_text(path, CK_MIB, NULL);
    g_assert_true(g_str_has_prefix(after, log->str));
    for (int i = 0; i < OUTPUTS; i++) {
        g_autofree char *mark = g_strdup_printf("\n1\t2\t0\tout %d\t0\n", i);
        g_assert_cmpint(strstr(after, mark) != NULL, ==, unfinished[i]);
    }
}

static void test_only_unfinished_outputs_are_marked(void)
{
    g_autofree char *dir = g_dir_make_tmp("ck-ninja-log-XXXXXX", NULL);
    g_autofree char *state = g_build_filename(dir, CK_TREE_STATE_DIR, NULL);
    g_assert_true(ck_dir_make(state, NULL));
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        check_random_log(random, dir);
    }
    g_assert_true(ck_remove_tree(dir, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ninja-log/unfinished", test_only_unfinished_outputs_are_marked);
    return g_test_run();
}
