#include "names/kernel_name.h"
#include "base/text.h"
#include "names/demangle.h"

#define FILLER \
    "ck::Sequence<4, 64, 1>, ck::Sequence<1, 0, 2>, ck::Sequence<8, 32, 1>, ck::PassThrough"

/* Takes pairs of a name and its short form. */
static void assert_shortens(const char *const *pairs)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; pairs[i]; i += 2)
        g_ptr_array_add(names, (char *)pairs[i]);
    g_autoptr(GPtrArray) shortened = ck_names_shorten(names);
    for (guint i = 0; pairs[2 * i]; i++)
        g_assert_cmpstr(shortened->pdata[i], ==, pairs[2 * i + 1]);
}
#define ASSERT_SHORTENS(...) assert_shortens((const char *const[]){__VA_ARGS__, NULL})

static void assert_gives(char *actual, const char *expected)
{
    g_assert_cmpstr(actual, ==, expected);
    g_free(actual);
}

static void test_full_and_base(void)
{
    static const char *const cases[][3] = {
        {"_ZN2ck4gemmIfLi8EEEvPT_.kd", "void ck::gemm<float, 8>(float*)", "gemm"},
        {"copy(int*) [clone .kd]", "copy(int*)", "copy"},
        {"copy(int*) (.kd)", "copy(int*)", "copy"},
        {"matmul_kernel.kd", "matmul_kernel", "matmul_kernel"},
        {"_ZN12_GLOBAL__N_11kEv", "(anonymous namespace)::k()", "k"},
        {"void (anonymous namespace)::k<1>(int)", "void (anonymous namespace)::k<1>(int)", "k"},
        {"std::enable_if<true, void>::type k<1>()", "std::enable_if<true, void>::type k<1>()", "k"},
        {"_Z1kIDB8_DU4_EvS0_S1_",
         "void k<_BitInt(8), unsigned _BitInt(4)>(_BitInt(8), unsigned _BitInt(4))", "k"},
        {"_ZN2ck4gemmI!future", "_ZN2ck4gemmI!future", "gemm"},
        {"", "", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_gives(ck_name_full(cases[i][0]), cases[i][1]);
        assert_gives(ck_name_base(cases[i][0]), cases[i][2]);
    }
}

static void test_short_names_keep_their_arguments(void)
{
    ASSERT_SHORTENS("void a::k<b::V<float, 2u>, (a::Mode)1, 8ul>(int) [clone .kd]",
                    "k<V<float, 2>, 1, 8>", "_Z1qIDB8_EvT_", "q<_BitInt(8)>",
                    "void run<a::f(int)::{lambda(int)#2}>(int)", "run<f::{lambda#2}>",
                    "_ZN2ck4gemmI!future", "gemm<…>");
}

static void test_long_names_keep_what_differs(void)
{
    ASSERT_SHORTENS("void k<ck::Grid_m_n_k_xdl_cshuffle_v1<" FILLER ", 128, 32, 1>, true>(int)",
                    "k<Grid…<…, 128, 32, …>, true>",
                    "void k<ck::Grid_m_n_k_xdl_cshuffle_v1<" FILLER ", 256, 32, 2>, true>(int)",
                    "k<Grid…<…, 256, 32, …>, true>",
                    "void k<ck::Grid_m_n_k_xdl_cshuffle_v1<" FILLER ", 256, 64, 3>, true>(int)",
                    "k<Grid…<…, 256, 64, …>, true>", "void lone<" FILLER ", 1, 2>(int)", "lone<…>");
}

static void test_generated_names(void)
{
#define LEAD "Cijk_Ailk_Bljk_HHS_BH_UserArgs_MT256x128x64"
    ASSERT_SHORTENS(LEAD "_MI16x16x1_SN_LDSB1_AFC0_GSU1_PGR2_WG32_8_1.kd", LEAD "_…_GSU1_…",
                    LEAD "_MI16x16x1_SN_LDSB1_AFC0_GSU4_PGR1_WG32_8_1.kd", LEAD "_…_GSU4_…");
}

static void test_names_of_other_libraries(void)
{
    ASSERT_SHORTENS(
        "Cijk_Alik_Bljk_BBS_BH_Bias_HA_S_SAV_UserArgs_MT256x32x64_MI16x16x1_SN_LDSB1_AFC1_WG64_4_1",
        "Cijk_Alik_Bljk_BBS_BH_Bias_HA_S_SAV_UserArgs_MT256x32x64_…",
        "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64_warpgroupsize1x1x1_cublas",
        "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64_…",
        "triton_red_fused__to_copy_add_embedding_mean_mul_native_layer_norm_pow_rsqrt_12",
        "triton_red_fused__to_copy_add_embedding_mean_mul_…_12",
        "std::enable_if<(((8)>(0)))&&v::C<float>::exists, void>::type v::norm<float, 8>(int)",
        "norm<float, 8>");
}

static void test_nvidia_style(void)
{
    ASSERT_SHORTENS(
        "void native::<unnamed>::dropout<float, (int)4, (bool)1>(T1 *)", "dropout<float, 4, true>",
        "cudapy::__main__::copy_blocked[v1,cw51cXTLSUwv](Array<int, 1>)", "copy_blocked",
        "void run<void a::f<char *>(int)::[lambda(int) (instance 2)], int[4]>(T1)",
        "run<f<char*>::{lambda#2}, int[4]>");
    assert_gives(ck_name_outline("void a::k<(int)8, (bool)0, <unnamed>::P<char *>>(T1)"),
                 "k<8, false, P<char*>>");
    assert_gives(ck_name_outline("void a::k<8, false, (anonymous namespace)::P<char*> >(int)"),
                 "k<8, false, P<char*>>");
}

static void test_pytorch_shows_the_operator(void)
{
#define AT "at::native::"
    ASSERT_SHORTENS(
        "void " AT "elementwise_kernel<128, 4, " AT "gpu_kernel_impl_nocast<" AT
        "BinaryFunctor<c10::Half, c10::Half, c10::Half, " AT "MulFunctor<float> > >(int&)::"
        "{lambda(int)#1}>(int)",
        "elementwise_kernel<128, 4, BinaryFunctor<Half, MulFunctor<float>>>",
        "void " AT "unrolled_elementwise_kernel<" AT "copy_cuda(int &)::[lambda() (instance 3)]::"
        "operator ()() const::[lambda(float) (instance 7)], std::array<char *, (unsigned long)2>, "
        "(int)4, TrivialOffsetCalculator<(int)1, unsigned int>, " AT
        "memory::LoadWithCast<(int)1>>(T1)",
        "unrolled_elementwise_kernel<copy_cuda#3.7, 4>");
}

static void test_collisions(void)
{
    ASSERT_SHORTENS("_ZN1a1fEv", "a::f", "_ZN1b1fEv", "b::f");
    ASSERT_SHORTENS("_Z1fPi", "f(int*)", "_Z1fPf", "f(float*)");
#define LONG_LIST "unsigned long long, unsigned long long, unsigned long long, unsigned long long"
    ASSERT_SHORTENS("f(a::mrg*, " LONG_LIST ")", "f(mrg*, …)", "f(a::xorwow*, " LONG_LIST ")",
                    "f(xorwow*, …)");
    ASSERT_SHORTENS("f(" LONG_LIST ", a::P<1, 2>)", "f(…, P<1, 2>)", "f(" LONG_LIST ", int, int)",
                    "f(…, int, …)");
    ASSERT_SHORTENS("_Z1fPi", "f", "f(int*) [clone .kd]", "f", "_Z1fPi.kd", "f");
}

static void add_random_argument(GString *name, int depth)
{
    static const char *const leaves[] = {"1", "1u", "2", "float", "a::T", "b::T", "(a::E)1"};
    if (depth == 0 || g_test_rand_int_range(0, 3) > 0) {
        g_string_append(name, leaves[g_test_rand_int_range(0, G_N_ELEMENTS(leaves))]);
        return;
    }
    g_string_append_printf(name, "A_rather_long_template_name_%d<", g_test_rand_int_range(0, 2));
    for (int left = g_test_rand_int_range(1, 6); left > 0; left--) {
        add_random_argument(name, depth - 1);
        g_string_append(name, left > 1 ? ", " : ">");
    }
}

static void test_different_names_stay_different(void)
{
    for (int round = 0; round < 40; round++) {
        g_autoptr(GPtrArray) names = ck_strings_new();
        for (int left = g_test_rand_int_range(1, 400); left > 0; left--) {
            GString *name = g_string_new(g_test_rand_bit() ? "void a::k<" : "void b::k<");
            add_random_argument(name, 3);
            g_string_append(name, ", ");
            add_random_argument(name, 3);
            g_ptr_array_add(names, g_string_free(g_string_append(name, ">(int)"), false));
        }
        g_autoptr(GPtrArray) shortened = ck_names_shorten(names);
        for (guint i = 0; i < names->len; i++)
            for (guint j = 0; j < i; j++)
                g_assert_cmpint(g_str_equal(names->pdata[i], names->pdata[j]), ==,
                                g_str_equal(shortened->pdata[i], shortened->pdata[j]));
    }
}

static char *repeated(const char *start, const char *piece, int count, const char *end)
{
    GString *text = g_string_new(start);
    while (count-- > 0)
        g_string_append(text, piece);
    return g_string_free(g_string_append(text, end), false);
}

static void test_limits(void)
{
    g_autofree char *long_symbol = repeated("_Z1kI", "Li256E", 900, "Evv");
    g_autofree char *text = ck_name_demangle(long_symbol, CK_DEMANGLE_NAME);
    g_assert_true(g_str_has_prefix(text, "k<256, 256, "));
    g_autofree char *too_long = repeated("_Z20000", "k", 20000, "v");
    g_assert_null(ck_name_demangle(too_long, CK_DEMANGLE_NAME));

    /* Each parameter is a pair of the one before. */
    g_autoptr(GString) bomb = g_string_new("_Z1k1PIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        g_string_append_printf(bomb, "S_IS%c_S%c_E", *digit, *digit);
    g_assert_null(ck_name_demangle(bomb->str, CK_DEMANGLE_SIGNATURE));
    g_string_truncate(bomb, strlen("_Z1k1PIiiES_IS0_S0_E"));
    assert_gives(ck_name_demangle(bomb->str, CK_DEMANGLE_SIGNATURE),
                 "k(P<int, int>, P<P<int, int>, P<int, int> >)");

    g_autofree char *deep = repeated("", "a<", 200000, "");
    ASSERT_SHORTENS(deep, "a<a<…>>");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/kernel-name/full-and-base", test_full_and_base);
    g_test_add_func("/kernel-name/short", test_short_names_keep_their_arguments);
    g_test_add_func("/kernel-name/long", test_long_names_keep_what_differs);
    g_test_add_func("/kernel-name/generated", test_generated_names);
    g_test_add_func("/kernel-name/names-of-other-libraries", test_names_of_other_libraries);
    g_test_add_func("/kernel-name/nvidia-style", test_nvidia_style);
    g_test_add_func("/kernel-name/pytorch-shows-the-operator", test_pytorch_shows_the_operator);
    g_test_add_func("/kernel-name/collisions", test_collisions);
    g_test_add_func("/kernel-name/distinct", test_different_names_stay_different);
    g_test_add_func("/kernel-name/limits", test_limits);
    return g_test_run();
}
