/* Each sample is written from the statements that print it in its program's source. */
#include "bench/read.h"
#include "base/text.h"

#include <math.h>

typedef struct {
    const char *output;
    const char *expected; /* "NAME=MICROSECONDS" for each figure, with "|" between */
} Sample;

static const Sample samples[] = {
    /* Composable Kernel's examples and ckProfiler */
    {"a_m_k: dim 2, lengths {3840, 4096}\nPerf: 1.10017 ms, 117.117 TFlops, 87.6854 GB/s, "
     "DeviceGemm_Xdl<256, 128, 4> LoopScheduler: Default, PipelineVersion: v1\n",
     "DeviceGemm_Xdl<256, 128, 4> LoopScheduler: Default, PipelineVersion: v1=1100.17"},
    {"Perf: 0 ms, inf TFlops, inf GB/s, G<1>\n", "G<1>=0"},
    {"Perf: 2.5e-05 ms, 3 GB/s\nPerf: -nan ms\nPerf: 4\n", "Perf=0.025|Perf=nan|Perf=4000"},
    {"found 3 instances\nG<1, 2> does not support this problem\n"
     "Perf:   0.123456 ms, 1.2e+02 TFlops, 87 GB/s, G<3, 4>, KBatch 2\n"
     "Perf:        0.5 ms, 87GB / s,G<5>\n"
     "Best Perf for datatype = f16 ALayout =  RowMajor M = 8 N = 9 KBatch = 2 : 0.123456 ms, "
     "120 TFlops, 87 GB/s, G<3, 4>\n",
     "G<3, 4>, KBatch 2=123.456|G<5>=500|"
     "Best Perf for datatype = f16 ALayout =  RowMajor M = 8 N = 9=123.456"},
    {"Best Perf:        0.25 ms, 9 GB/s, R<1>\nnum_kernel = 7, best perf = 0.5 ms, 3 GB/s, N<2>\n",
     "Best Perf=250|best perf=500"},
    {"Best configuration parameters:\nname: Conv<1>\navg_time: 0.75\ntflops: 9\nGB/s: 8\n",
     "Best configuration=750"},

    /* ck_tile */
    {"Run Gemm kernel with M=64 N=32 K=16 : 0.0142 ms, 9.5 TFlops, 88 GB/s, \n"
     "The CPU verification result is:correct\n",
     "Run Gemm kernel with M=64 N=32 K=16=14.2"},
    {"Running time: 0.031ms, Throughput 512.5GB/s \n", "Running time=31"},
    {"[fp16|batch|bhsd] b:2, h:8, s:3328/3328, mask:n, 0.412 ms, 220.13 TFlops, 132.29 GB/s, "
     "valid:y\n"
     "[fp16] m:3328, n:4096, 21.25 us, 2566.1 GB/s, valid:y\n",
     "[fp16|batch|bhsd] b:2, h:8, s:3328/3328, mask:n=412|[fp16] m:3328, n:4096=21.25"},
    {"{\n \"name\": \"gemm_a\",\n \"problem\": {\n   \"m\":64,\n   \"dtype_a\":\"fp16\"\n},\n"
     " \"perf_result\": {\n   \"latency(ms)\": 0.01,\n   \"tflops(TFlops)\": 9.59,\n"
     "   \"bandwidth(GB/s)\": 449.39\n}\n}\nThe best kernel instance is: {\n \"name\": "
     "\"{\ngemm_a\n}\",\n"
     " \"perf_result\": {\n   \"latency(ms)\": 0.01\n}\n}\n",
     "gemm_a m=64 dtype_a=fp16=10|Best=10"},

    /* hipblaslt-bench and rocblas-bench */
    {"Is supported 2 / Total solutions: 2\n"
     "[0]:transA,m,lowest-avg-freq,hipblaslt-Gflops,hipblaslt-GB/s,us,CPU-Gflops,CPU-us\n"
     "    N,128,1900,700.1,15.2,5.99,1.5,2800\n    --Solution index: 7\n"
     "[1]:transA,m,splitK,hipblaslt-Gflops,hipblaslt-GB/s,us\n    N,128,2,800,17,5.25\n"
     "Winner: \n[1]:transA,m,splitK,hipblaslt-Gflops,hipblaslt-GB/s,us\n    N,128,2,800,17,5.25\n",
     "transA=N m=128=5.99|transA=N m=128 splitK=2=5.25|Winner: transA=N m=128=5.25"},
    {"N,alpha,incx,rocblas-GB/s,us\n1024,(1:0),1, 2.5, 3.3\n", "N=1024 alpha=(1:0) incx=1=3.3"},
    {"M,rocblas-Gflops,us\n128, 2.5\n", "M=128=nan"},

    /* CUTLASS */
    {"=============================\n  Problem ID: 1\n\n        Provider: "
     "\033[1;37mCUTLASS\033[0m\n"
     "   OperationKind: gemm\n       Operation: cutlass_simt_sgemm\n\n          Status: Success\n"
     "    Verification: ON\n     Disposition: \033[1;32mPassed\033[0m\n\n"
     "       Arguments: --m=1024 --n=512  \\\n                  --cta_m=128\n\n"
     "           Bytes: 12582912  bytes\n\n         Runtime: 0.0625  ms\n          Memory: 9 "
     "GiB/s\n"
     "        Provider: cuBLAS\n       Operation: g\n       Arguments: --m=8\n Runtime: 1  ms\n"
     "CSV Results:\n\nProblem,Provider,Disposition,Runtime\n1,CUTLASS,passed,0.0625\n",
     "cutlass_simt_sgemm --m=1024 --n=512 --cta_m=128=62.5|cuBLAS g --m=8=1000"},
    {"  Disposition: Passed\n  Avg runtime: 0.4 ms\n  GFLOPS: 9\n", "Avg runtime=400"},

    /* nvbench */
    {"# Log\n\n```\nRun:  [1/2] copy [Device=0 N=2^9]\n"
     "Pass: Cold: 0.029810ms GPU, 0.042831ms CPU, 0.51s total GPU, 1.39s total wall, 17232x \n"
     "Pass: Batch: 0.017458ms GPU, 0.50s total GPU, 0.50s total wall, 28641x\n"
     "Run:  [2/2] copy [Device=0 N=2^30]\nSkip: too large\n```\n",
     "copy [Device=0 N=2^9]=29.81"},
    {"Run:  [1/1] copy\nPass: Cold: 0.029810ms GPU\n"
     "{\"benchmarks\":[{\"name\":\"copy\",\"states\":[{\"name\":\"Device=0 T={I8\",\"summaries\":["
     "{\"tag\":\"nv/cold/time/cpu/mean\",\"data\":[{\"name\":\"value\",\"value\":\"1\"}]},"
     "{\"tag\":\"nv/cold/time/gpu/mean\",\"data\":[{\"name\":\"value\",\"type\":\"float64\","
     "\"value\":\"2.981e-05\"}]}]},{\"name\":\"skipped\",\"summaries\":null}]}]}\n",
     "copy Device=0 T={I8=29.81"},

    /* Google Benchmark; tests/cli/bench runs the real one */
    {"Benchmark           Time             CPU   Iterations\n-----\n"
     "BM_a/8           1.25 us         1.20 us       500 bytes_per_second=1G/s\n"
     "BM_a/8           1.75 us         1.70 us       500\n"
     "BM_a/8_mean      1.50 us         1.45 us         2\n"
     "BM_a/8_stddev   0.354 us        0.354 us         2\n"
     "BM_a/8_cv       23.57 %         24.38 %          2\n"
     "BM_a_BigO        0.15 N          0.15 N\n"
     "BM_find_median    300 ns          300 ns      9000\n",
     "BM_a/8=1.5|BM_find_median=0.3"},
    {"Benchmark   Time   CPU   Iterations\n"
     "sum          1 us  1 us  9\nsum_mean     2 us  2 us  9\nsum_median   3 us  3 us  9\n",
     "sum=1|sum_mean=2|sum_median=3"},
    {"{\n\"benchmarks\": [{\"name\": \"a\", \"real_time\": 2e+00, \"time_unit\": \"ms\", \"x\": "
     "-Infinity},"
     "{\"name\": \"a_cv\", \"aggregate_name\": \"cv\", \"real_time\": NaN, \"time_unit\": "
     "\"ms\"}]\n}\n",
     "a=2000"},

    {"setup took 12 ms\n{ not json\n4096 x 4096: 1490 GB/s\n", ""},
};

static char *describe(const char *output, const CkTimePattern *pattern)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(CkReading) reading = ck_bench_read(output, pattern, &error);
    if (!reading)
        return g_strdup(error->message);
    g_autoptr(GPtrArray) parts = ck_strings_new();
    for (guint i = 0; i < reading->names->len; i++) {
        const double time = g_array_index(reading->figures, CkFigure, i).time.value;
        ck_strings_addf(parts, "%s=%g", (const char *)reading->names->pdata[i],
                        isnan(time) ? NAN : time / 1000);
    }
    if (reading->failure)
        ck_strings_addf(parts, "wrong");
    return ck_strings_join(parts, "|");
}

static void test_formats(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autofree char *plain = describe(samples[i].output, NULL);
        g_assert_cmpstr(plain, ==, samples[i].expected);
        g_autoptr(GString) saved = g_string_new(samples[i].output);
        g_string_replace(saved, "\n", "\r\n\r\n", 0);
        g_string_prepend(saved, "\xEF\xBB\xBF");
        g_autofree char *from_saved = describe(saved->str, NULL);
        g_assert_cmpstr(from_saved, ==, samples[i].expected);
    }
}

static void test_failures(void)
{
    static const char *const wrong[] = {
        "[fp16] m:1, 21.25 us, 2566.1 GB/s, valid:n",
        "The GPU verification result is: fail",
        "Error: Incorrect results! out[3] != ref[3]: 1 != 2",
        "Conv<1> failed verification: ",
        "Instance: G<1> verification FAILED",
        "Verification: FAILURE!",
        "max err: 3, number of errors: 8, 0.5% wrong values",
        "Validation failed at index 3",
        "Checking correctness... FAILED",
        "Result = FAIL",
        "Test FAILED!",
        "Failed",
        "Verification: ON, Pass: NO",
        "group: 0 verification result: false",
        "m,hipblaslt-Gflops,us,atol,rtol\n    8,1,2,failed,failed",
        "     Disposition: \033[1;31mIncorrect\033[0m",
        "  Disposition (eps: 0.1): Failed",
        "Fail: Unexpected error: out of memory",
        "BM_a ERROR OCCURRED: 'wrong'",
        "{\"benchmarks\":[{\"name\":\"a\",\"error_occurred\":true,\"error_message\":\"wrong\"}]}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autofree char *found = describe(wrong[i], NULL);
        if (!g_str_has_suffix(found, "wrong"))
            g_error("no failure in: %s", wrong[i]);
    }
    g_autofree char *fine = describe("0 verification failures\nVerification: SUCCESS\n"
                                     "arg1: verification (0=no, 1=yes)\ninvalid:none\n"
                                     "failed: 0\nvalidation: false\n",
                                     NULL);
    g_assert_cmpstr(fine, ==, "");
}

static void test_patterns(void)
{
    static const char *const cases[][4] = {
        {"took ([0-9.]+)", NULL, "took 1.5 ms\nPerf: 9 ms\ntook 2µs", "time=1500|time=2"},
        {"(?<name>\\w+)=(\\S+)", "s", "a=1e-3 b=2ms", "a=1000|b=2000"},
        {"(?<name>V\\d)|in (\\S+)", NULL, "in 1 us\nV1\nin 2 us\nin 3 us\nV2 in 4 us",
         "time=1|V1=2|V1=3|V2=4"},
        {"(x|y) (?<time>.*)", "us", "x 7 valid:n", "time=7|wrong"},
        {"took (.*)", "ms", "took 1.2 sec\ntook 900 microseconds", "time=1.2e+06|time=900"},
        {"at ([0-9]+)", "ms", "at 900 GB/s",
         "--pattern found '900 GB/s', which is a throughput\nPut the parentheses around a time."},
        {"at ([0-9]+)", "ms", "at 9 TFLOPS",
         "--pattern found '9 TFLOPS', which is a throughput\nPut the parentheses around a time."},
        {"at ([0-9]+)", NULL, "at 900 ticks",
         "--pattern found '900 ticks', which has no unit of time\n"
         "If it is a time, add --unit ns, us, ms or s."},
        {"took (.*)", "ms", "took 1,5", "--pattern found no plain number at '1,5'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(CkTimePattern) pattern = ck_time_pattern_new(cases[i][0], cases[i][1], NULL);
        g_autofree char *found = describe(cases[i][2], pattern);
        g_assert_cmpstr(found, ==, cases[i][3]);
    }
    g_assert_null(ck_time_pattern_new("took", NULL, NULL));
    g_assert_null(ck_time_pattern_new("(", NULL, NULL));
    g_assert_null(ck_time_pattern_new("(.)", "h", NULL));
}

static void test_too_many(void)
{
    g_autoptr(GString) output = g_string_new(NULL);
    for (int i = 0; i <= CK_BENCH_MAX_FIGURES; i++)
        g_string_append(output, "avg_time: 1\n");
    g_autoptr(GError) error = NULL;
    g_assert_null(ck_bench_read(output->str, NULL, &error));
    g_assert_error(error, CK_ERROR, CK_ERROR_LIMIT);
}

static void test_damaged(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(16);
    for (size_t trial = 0; trial < 3000; trial++) {
        g_autoptr(GString) text = g_string_new(samples[trial % G_N_ELEMENTS(samples)].output);
        for (int i = 0; i < 3; i++)
            text->str[g_rand_int(random) % text->len] = (char)g_rand_int_range(random, 1, 256);
        g_string_truncate(text, g_rand_int(random) % (2 * text->len));
        g_autoptr(GError) error = NULL;
        g_autoptr(CkReading) reading = ck_bench_read(text->str, NULL, &error);
        g_assert_true(reading ? reading->names->len == reading->figures->len : error != NULL);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/read/formats", test_formats);
    g_test_add_func("/read/failures", test_failures);
    g_test_add_func("/read/patterns", test_patterns);
    g_test_add_func("/read/too-many", test_too_many);
    g_test_add_func("/read/damaged", test_damaged);
    return g_test_run();
}
