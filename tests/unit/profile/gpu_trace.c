/* Properties of the readers of traces, on random launches and on damaged files. */
#include "base/fd.h"
#include "base/text.h"
#include "format/json_fields.h"
#include "profile/read/workload.h"

#include <unistd.h>

#define EPOCH INT64_C(1700000000000000000)

enum {
    SEED = 19,
    ROUNDS = 60,
    HORIZON = 3000,
    GPUS = 2,
};

static CkWorkload *open_bytes(const char *bytes, size_t length, GError **error)
{
    g_autofree char *path = NULL;
    g_auto(CkFd) fd = g_file_open_tmp("ck-test-XXXXXX", &path, NULL);
    g_assert_true(ck_fd_write(fd, bytes, length));
    CkWorkload *workload = ck_workload_open(path, error);
    unlink(path);
    return workload;
}

static void append_launch(GString *csv, GString *json, int gpu, int64_t start, int duration)
{
    g_string_append_printf(csv, "%d,\"k<%d, 1>\",%" G_GINT64_FORMAT ",%" G_GINT64_FORMAT "\n", gpu,
                           duration % 3, start, start + duration);
    g_string_append_printf(json,
                           "{\"ph\":\"X\",\"cat\":\"kernel\",\"pid\":%d,\"name\":\"k<%d, 1>\","
                           "\"ts\":%" G_GINT64_FORMAT ".%03d,\"dur\":0.%03d},",
                           gpu, duration % 3, start / 1000, (int)(start % 1000), duration);
}

static void assert_reads(const GString *text, const GArray *durations, bool busy[GPUS][HORIZON])
{
    g_autoptr(GError) error = NULL;
    g_autoptr(CkWorkload) workload = open_bytes(text->str, text->len, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(workload->dispatches->rows->len, ==, durations->len);
    for (guint row = 0; row < durations->len; row++)
        g_assert_cmpfloat(ck_dispatch_at(workload->dispatches, row)->duration, ==,
                          g_array_index(durations, int, row));
    g_assert_cmpuint(workload->trace->gpus->len, ==, GPUS);
    for (int gpu = 0; gpu < GPUS; gpu++) {
        int expected = 0;
        for (int at = 0; at < HORIZON; at++)
            expected += busy[gpu][at];
        g_assert_cmpint(g_array_index(workload->trace->gpus, CkTracedGpu, gpu).busy, ==, expected);
    }
}

static void test_times_are_exact_and_overlaps_count_once(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) csv =
            g_string_new("Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n");
        g_autoptr(GString) json = g_string_new("{\"traceEvents\":[");
        g_autoptr(GArray) durations = g_array_new(FALSE, FALSE, sizeof(int));
        bool busy[GPUS][HORIZON] = {{false}};
        for (int i = 0; i < GPUS + round; i++) {
            const int duration = g_rand_int_range(random, 0, 300);
            const int start = g_rand_int_range(random, 0, HORIZON - duration);
            append_launch(csv, json, i % GPUS, EPOCH + start, duration);
            g_array_append_val(durations, duration);
            memset(&busy[i % GPUS][start], true, (size_t)duration);
        }
        assert_reads(csv, durations, busy);
        assert_reads(g_string_append(json, "{}]}"), durations, busy);
    }
}

static void damage_and_read(GRand *random, const char *seed, size_t length)
{
    g_autofree char *bytes = g_memdup2(seed, length);
    for (int i = g_rand_int_range(random, 0, 4); i > 0; i--)
        bytes[g_rand_int_range(random, 0, (int)length)] =
            seed[g_rand_int_range(random, 0, (int)length)];
    const bool cuts = g_rand_int_range(random, 0, 4) == 0;
    g_autoptr(GError) error = NULL;
    g_autoptr(CkWorkload) workload =
        open_bytes(bytes, cuts ? (size_t)g_rand_int_range(random, 0, (int)length) : length, &error);
    g_assert_true((workload != NULL) != (error != NULL));
    if (error)
        g_assert_nonnull(strstr(error->message, "ck-test-"));
    for (guint i = 0; workload && i < workload->trace->gpus->len; i++)
        g_assert_cmpint(g_array_index(workload->trace->gpus, CkTracedGpu, i).busy, <=,
                        ck_gpu_trace_span(workload->trace));
}

static void test_damaged_files_are_read_or_named(void)
{
    static const char dir[] = CK_SOURCE_DIR "/tests/fuzz/seeds/gpu_trace";
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    g_assert_cmpuint(names->len, >=, 8);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        size_t length = 0;
        g_autofree char *seed = ck_file_read(path, CK_MIB, &length, NULL);
        for (int round = 0; round < ROUNDS; round++)
            damage_and_read(random, seed, length);
    }
}

static void test_fixed_point_numbers(void)
{
    static const struct {
        const char *text;
        int64_t thousandths;
    } cases[] = {
        {"7", 7000},    {"0.0004", 0}, {"2.0795", 2080}, {"2.07949", 2079},
        {"1.5e-2", 15}, {"-1", -1},    {"1e99", -1},     {"4611686018427388", -1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const CkJsonEvent event = {CK_JSON_NUMBER, 0, cases[i].text, strlen(cases[i].text)};
        g_assert_cmpint(ck_json_event_fixed(&event, 3), ==, cases[i].thousandths);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/gpu-trace/times", test_times_are_exact_and_overlaps_count_once);
    g_test_add_func("/gpu-trace/damaged", test_damaged_files_are_read_or_named);
    g_test_add_func("/gpu-trace/fixed-point", test_fixed_point_numbers);
    return g_test_run();
}
