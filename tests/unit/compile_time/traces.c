#include "base/file.h"
#include "compile_time/events.h"
#include "compile_time/names.h"
#include "compile_time/reader.h"
#include "compile_time/timeline.h"

#include <unistd.h>

#define EVENT(fields) "{\"tid\":1,\"name\":\"Frontend\"," fields "}"
#define GOOD EVENT("\"ph\":\"X\",\"ts\":0,\"dur\":9")

static char *path;

static CkCosts *read_text(const char *text, size_t length, GError **error)
{
    unlink(path);
    g_assert_true(ck_file_write(path, text, (gssize)length, NULL));
    return ck_time_trace_read(path, "trace", error);
}

static void assert_refused(const char *text, size_t length, int code, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(read_text(text, length, &error));
    g_assert_error(error, CK_ERROR, code);
    g_assert_nonnull(strstr(error->message, path));
    g_assert_nonnull(strstr(error->message, cause));
}

static void assert_events_refused(const char *events, int code, const char *cause)
{
    g_autofree char *text = g_strconcat("{\"traceEvents\":[" GOOD ",", events, "]}", NULL);
    assert_refused(text, strlen(text), code, cause);
}

static void test_families(void)
{
    static const char *const cases[][2] = {
        {"ck::Tuple<int>::at<0>", "Tuple"},
        {"ck::ck::f (int)", "ck::f"},
        {"ck_tile::tuple<int>", "ck_tile::tuple"},
        {"a::(anonymous namespace)::f<int>", "a::(anonymous namespace)::f"},
        {"(lambda at a.cpp:1:2)::g<int>", "(lambda at a.cpp:1:2)::g"},
        {"main()::(anonymous class)::operator()<int>", "main"},
        {"(", ""},
        {"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *family = ck_template_family(cases[i][0]);
        g_assert_cmpstr(family, ==, cases[i][1]);
    }
}

static void test_device_names(void)
{
    g_assert_true(ck_time_trace_is_named_as_device("k-1f/k-gfx90a:xnack+.json"));
    g_assert_true(ck_time_trace_is_named_as_device("k.cpp-hip-amdgcn-amd-amdhsa-gfx942.json"));
    g_assert_true(ck_time_trace_is_named_as_device("k-cuda-nvptx64-nvidia-cuda-sm_90a.json.gz"));
    g_assert_true(ck_time_trace_is_named_as_device("k.o.traces/device-2.json"));
    g_assert_false(ck_time_trace_is_named_as_device("device/device_gemm.cpp.json"));
    g_assert_false(ck_time_trace_is_named_as_device("build-gfx942/fmha-gfx942.cpp.json"));
}

enum {
    SPANS = 12,
    NAMES = 3,
    TICKS = 40
};

static void charge_tick_by_tick(const CkSpan *spans, const CkRanked *entry, CkCost *cost)
{
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        const CkSpan *inner = NULL;
        bool covered = false;
        for (const CkSpan *span = spans; span < spans + SPANS; span++) {
            if (tick < span->start || tick >= span->end)
                continue;
            covered |= span->phase == entry;
            if (!inner || span->start > inner->start ||
                (span->start == inner->start && span->end < inner->end))
                inner = span;
        }
        cost->self_us += inner && inner->phase == entry;
        cost->total_us += covered;
    }
}

static void test_any_overlap(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 2000; round++) {
        CkRanked entries[NAMES] = {0};
        CkSpan spans[SPANS];
        for (int i = 0; i < SPANS; i++) {
            const int start = g_rand_int_range(random, 0, TICKS);
            spans[i] = (CkSpan){start, g_rand_int_range(random, start, TICKS + 1),
                                &entries[g_rand_int_range(random, 0, NAMES)], NULL};
        }
        g_autoptr(GArray) array = g_array_new(FALSE, FALSE, sizeof(CkSpan));
        ck_timeline_charge(g_array_append_vals(array, spans, SPANS), &(CkPass){CK_PASS_HOST});
        for (int i = 0; i < NAMES; i++) {
            CkCost expected = {0};
            charge_tick_by_tick(spans, &entries[i], &expected);
            g_assert_cmpuint(entries[i].costs[CK_PASS_HOST].self_us, ==, expected.self_us);
            g_assert_cmpuint(entries[i].costs[CK_PASS_HOST].total_us, ==, expected.total_us);
        }
    }
}

static void test_threads_and_fractions(void)
{
    const char text[] = "{\"traceEvents\":[" GOOD ",{\"tid\":2,\"name\":\"Frontend\",\"ph\":\"X\","
                        "\"ts\":1.5,\"dur\":1e2}]}";
    g_autoptr(CkCosts) costs = read_text(text, strlen(text), NULL);
    g_assert_cmpuint(ck_costs_sum(costs, CK_PASS_HOST).total_us, ==, 109);
}

static void test_bad_events(void)
{
    static const char *const cases[][2] = {
        {EVENT("\"ph\":\"X\",\"ts\":1"), "no valid time"},
        {EVENT("\"ph\":\"X\",\"ts\":1,\"dur\":-1"), "no valid time"},
        {EVENT("\"ph\":\"X\",\"ts\":\"1\",\"dur\":1"), "no valid time"},
        {EVENT("\"ph\":\"X\",\"ts\":1,\"dur\":99999999999999999999999"), "no valid time"},
        {EVENT("\"ph\":\"b\",\"ts\":1"), "never ends"},
        {EVENT("\"ph\":\"e\",\"ts\":1"), "has not begun"},
        {EVENT("\"ph\":\"b\",\"ts\":2") "," EVENT("\"ph\":\"e\",\"ts\":1"), "has not begun"},
        {GOOD ",?", "at byte 121"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_events_refused(cases[i][0], CK_ERROR_FORMAT, cases[i][1]);
}

static void test_limits(void)
{
    g_autofree char *deep = g_strnfill(100000, '[');
    assert_events_refused(deep, CK_ERROR_LIMIT, "nested");

    g_autofree char *huge = g_strnfill(CK_TIME_TRACE_MAX_VALUE_BYTES + CK_MIB, '}');
    huge[0] = '"';
    assert_events_refused(huge, CK_ERROR_LIMIT, "16 MiB");

    g_autoptr(GString) threads = g_string_new(GOOD);
    for (int i = 0; i <= CK_TIME_TRACE_MAX_THREADS; i++)
        g_string_append_printf(threads, ",{\"tid\":%d,\"ph\":\"X\",\"ts\":0,\"dur\":1}", i);
    assert_events_refused(threads->str, CK_ERROR_FORMAT, "1024 threads");
}

static void test_every_truncation_and_hole(void)
{
    g_autofree char *text =
        ck_file_read(CK_SOURCE_DIR "/tests/fixtures/trace/nested.json", CK_MIB, NULL, NULL);
    const size_t length = strlen(g_strchomp(text));
    for (size_t at = 0; at < length; at++) {
        assert_refused(text, at, CK_ERROR_FORMAT, "not valid JSON");
        const char original = text[at];
        text[at] = '\0';
        assert_refused(text, length, CK_ERROR_FORMAT, "not valid JSON");
        text[at] = original;
    }
}

static void test_forgetting_keeps_the_costliest(void)
{
    g_autoptr(CkCosts) sum = ck_costs_new();
    g_autofree char *name = g_strnfill(CK_MIB, 'x');
    const guint count = CK_COSTS_MAX_INSTANTIATION_BYTES / CK_MIB;
    for (guint i = 0; i < count; i++) {
        g_assert_false(sum->forgot_instantiations);
        g_autoptr(CkCosts) part = ck_costs_new();
        CkRanking *ranking = &part->rankings[CK_RANK_INSTANTIATIONS];
        ck_ranking_entry(ranking, name)->costs[CK_PASS_HOST].total_us = i;
        name[i] = 'y';
        ck_costs_add(sum, part, CK_PASS_BOTH);
    }
    g_assert_true(sum->forgot_instantiations);
    g_autoptr(GPtrArray) kept =
        ck_ranking_top(&sum->rankings[CK_RANK_INSTANTIATIONS], CK_ORDER_TOTAL, count);
    g_assert_cmpuint(kept->len, ==, count / 2);
    g_assert_cmpuint(ck_ranked_cost(kept->pdata[kept->len - 1], CK_PASS_HOST).total_us, ==,
                     count / 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    close(g_file_open_tmp("ck-trace-XXXXXX", &path, NULL));
    g_test_add_func("/trace/families", test_families);
    g_test_add_func("/trace/device-names", test_device_names);
    g_test_add_func("/trace/any-overlap", test_any_overlap);
    g_test_add_func("/trace/threads-and-fractions", test_threads_and_fractions);
    g_test_add_func("/trace/bad-events", test_bad_events);
    g_test_add_func("/trace/limits", test_limits);
    g_test_add_func("/trace/every-truncation-and-hole", test_every_truncation_and_hole);
    g_test_add_func("/trace/forgetting-keeps-the-costliest", test_forgetting_keeps_the_costliest);
    const int status = g_test_run();
    unlink(path);
    g_free(path);
    return status;
}
