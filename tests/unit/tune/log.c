/* Seeded properties of the reader of workloads' logs. */
#include "base/fd.h"
#include "tune/log/tally.h"

#include <sys/mman.h>

static const char *const calls[] = {
    "hipblaslt-bench --api_method c -m 1024 -n 512 -k 2048 --lda 2048 --ldb 2048 --ldc 1024 --ldd "
    "1024 --transA T --transB N --batch_count 12 --bias_vector --bias_source d --a_type bf16_r "
    "--b_type bf16_r --c_type bf16_r --d_type bf16_r --bias_type f32_r --compute_type f32_r "
    "--algo_method index --activation_type gelu",
    "./rocblas-bench -f gemm_strided_batched_ex --transposeA N --transposeB T -m 300 -n 200 -k 100 "
    "--a_type f16_r --lda 300 --b_type f16_r --ldb 200 --c_type f16_r --ldc 300 --d_type f16_r "
    "--ldd 300 --batch_count 16 --compute_type f32_r --algo 0 --flags 20",
    "./rocblas-bench -f gemm -r f64_r --transposeA T --transposeB T -m 77 -n 88 -k 99 --alpha 1 "
    "--lda 99 --ldb 88 --beta 0 --ldc 77",
    "- { rocblas_function: \"rocblas_sgemm\", transA: 'N', transB: 'N', M: 11, N: 22, K: 33, lda: "
    "11, ldb: 33, ldc: 11, call_count: 1 }",
    "./rocblas-bench -f gemm_strided_batched -r f32_r --transposeA N --transposeB N -m 64 -n 32 "
    "-k 16 --lda 64 --ldb 16 --ldc 64 --stride_c 2048 --batch_count 128",
};

static CkTally *tally_of(const char *text, size_t length, GError **error)
{
    g_auto(CkFd) fd = memfd_create("log", 0);
    g_assert_true(ck_fd_write(fd, text, length));
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(CkTally) tally = ck_tally_new(~0U);
    return ck_tally_add_log(tally, path, error) ? g_steal_pointer(&tally) : NULL;
}

/* How often `tally` has the GEMM of calls[index]. */
static uint64_t count_of(const CkTally *tally, size_t index)
{
    g_autoptr(CkTally) alone = tally_of(calls[index], strlen(calls[index]), NULL);
    g_autoptr(GList) shapes = g_hash_table_get_keys(alone->shapes);
    g_assert_nonnull(shapes);
    const CkShape *shape = g_hash_table_lookup(tally->shapes, shapes->data);
    return shape ? shape->calls : 0;
}

static void test_other_output_changes_no_count(void)
{
    static const char *const prefixes[] = {
        "", "3: ", "[rank7]: ", "[1,0]<stdout>:", "\033[32m", " 45%|##  | 9/20\r", "1767139200 "};
    static const char *const endings[] = {"\n", "\r\n", " \n\n", "\033[0m\n", "\nloss -m 3\n"};
    g_autoptr(GRand) random = g_rand_new_with_seed(20);
    g_autoptr(GString) log = g_string_new(NULL);
    uint64_t expected[G_N_ELEMENTS(calls)] = {0};
    for (int i = 0; i < 3000; i++) {
        const gint32 index = g_rand_int_range(random, 0, G_N_ELEMENTS(calls));
        expected[index]++;
        g_string_append(log, prefixes[g_rand_int_range(random, 0, G_N_ELEMENTS(prefixes))]);
        g_string_append(log, calls[index]);
        g_string_append(log, endings[g_rand_int_range(random, 0, G_N_ELEMENTS(endings))]);
    }
    g_autoptr(CkTally) tally = tally_of(log->str, log->len, NULL);
    g_assert_cmpuint(tally->refusals->len, ==, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        g_assert_cmpuint(count_of(tally, i), ==, expected[i]);
}

/* One rank's line lands at any place in another's. */
static void test_a_cut_line_is_never_another_gemm(void)
{
    for (size_t cut = 0; cut < G_N_ELEMENTS(calls); cut++) {
        const size_t whole = (cut + 1) % G_N_ELEMENTS(calls);
        for (int at = 0; calls[cut][at]; at++) {
            g_autofree char *log =
                g_strdup_printf("%.*s%s\n%s\n", at, calls[cut], calls[whole], calls[cut] + at);
            g_autoptr(CkTally) tally = tally_of(log, strlen(log), NULL);
            g_assert_cmpuint(count_of(tally, whole), ==, 1);
            g_assert_cmpuint(g_hash_table_size(tally->shapes), ==, 1 + count_of(tally, cut));
        }
    }
}

/* hipBLASLt writes each word and each space by itself. Any GEMM but these is made of two. */
static void test_ranks_never_make_another_gemm(void)
{
    static const char *const commands[] = {
        "hipblaslt-bench --api_method c -m 64 -n 32 -k 16 --transA T --batch_count 2 --a_type "
        "f16_r -r f16_r --compute_type f32_r --solution_index 1 --activation_type none \n",
        "hipblaslt-bench --api_method c -m 32 -n 32 -k 32 --transA N --batch_count 2 --bias_vector "
        "--a_type f16_r -r f16_r --compute_type f32_r --solution_index 1 --activation_type gelu \n",
        "step 1, loss 2.7 \n"};
    g_autoptr(GRand) random = g_rand_new_with_seed(21);
    g_autoptr(GString) log = g_string_new(NULL);
    const char *rest[G_N_ELEMENTS(commands)] = {"", "", ""};
    int rank = 0;
    for (int turn = 0; turn < 400000; turn++) {
        /* A last value that goes astray leaves a rest that looks like any other output. */
        const bool may_yield = !*rest[rank] || strstr(rest[rank], "--activation_type");
        if (may_yield && g_rand_int_range(random, 0, *rest[rank] ? 60 : 2) == 0)
            rank = g_rand_int_range(random, 0, G_N_ELEMENTS(commands));
        rest[rank] = *rest[rank] ? rest[rank] : commands[rank];
        const size_t length = MAX(strcspn(rest[rank], " "), 1);
        g_string_append_len(log, rest[rank], (gssize)length);
        rest[rank] += length;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        g_string_append(log, rest[(rank + i) % G_N_ELEMENTS(commands)]);
    g_autoptr(CkTally) tally = tally_of(log->str, log->len, NULL);
    g_assert_cmpuint(g_hash_table_size(tally->shapes), ==, 2);
}

static void test_a_line_may_be_any_length(void)
{
    g_autoptr(GString) log = g_string_new(NULL);
    uint64_t count = 0;
    for (; log->len < 3 * (size_t)1024 * 1024; count++)
        g_string_append(log, calls[count % 2 ? 0 : 2]);
    g_autoptr(CkTally) tally = tally_of(log->str, log->len, NULL);
    g_assert_cmpuint(tally->refusals->len, ==, 0);
    g_assert_cmpuint(count_of(tally, 0) + count_of(tally, 2), ==, count);
}

static void test_limits(void)
{
    g_autoptr(GString) log = g_string_new(NULL);
    for (int i = 0; i < CK_TALLY_MAX_REFUSALS + 5; i++)
        g_string_append_printf(log, "rocblas-bench -f gemm -m %d\n", i);
    g_autoptr(CkTally) tally = tally_of(log->str, log->len, NULL);
    g_assert_cmpuint(tally->refusals->len, ==, CK_TALLY_MAX_REFUSALS + 1);
    g_assert_cmpuint(((const CkRefusal *)tally->refusals->pdata[CK_TALLY_MAX_REFUSALS])->calls, ==,
                     5);
    for (int i = 1; i <= CK_TALLY_MAX_SHAPES + 1; i++)
        g_string_append_printf(log, "hipblaslt-bench -r s -m %d -n 1 -k 1\n", i);
    g_autoptr(GError) error = NULL;
    g_autoptr(CkTally) too_many = tally_of(log->str, log->len, &error);
    g_assert_null(too_many);
    g_assert_error(error, CK_ERROR, CK_ERROR_LIMIT);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/log/other-output", test_other_output_changes_no_count);
    g_test_add_func("/log/cut-line", test_a_cut_line_is_never_another_gemm);
    g_test_add_func("/log/mixed-ranks", test_ranks_never_make_another_gemm);
    g_test_add_func("/log/long-line", test_a_line_may_be_any_length);
    g_test_add_func("/log/limits", test_limits);
    return g_test_run();
}
