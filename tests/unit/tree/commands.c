/* Reading GPUs and compilers from build.ninja. */
#include "tree/commands.h"
#include "base/file.h"
#include "base/text.h"

static char *scratch;

static const char rules[] = "rule CUDA_COMPILER__a_Release\n"
                            "  command = ${LAUNCHER}\"/my tree/launch\" env -u X \"/opt/my$$ "
                            "cuda/nvcc\" -ccbin=/usr/bin/g++ "
                            "$DEFINES $FLAGS -x cu -c $in\n"
                            "rule CXX_COMPILER__a_Release\n"
                            "  command = /usr/bin/c++ $DEFINES $FLAGS -c $in\n";

static CkCommands *read_manifest(const char *text, gssize length)
{
    g_autofree char *path = g_build_filename(scratch, "build.ninja", NULL);
    g_assert_true(ck_remove_tree(path, NULL));
    g_assert_true(g_file_set_contents(path, text, length, NULL));
    g_autoptr(CkTree) tree = ck_tree_new(NULL, scratch);
    return ck_commands_read(tree);
}

static char *manifest_with(const char *language, const char *flags)
{
    return g_strdup_printf("%sbuild a.o: %s_COMPILER__a_Release a$ b.cu || x\n  FLAGS = %s\n\n"
                           "build a: CXX_EXECUTABLE_LINKER__a a.o\n  FLAGS = -arch=sm_50\n",
                           rules, language, flags);
}

static void test_each_compilers_options(void)
{
    static const char *const examples[][3] = {
        {"--offload-arch=gfx90a:xnack+,gfx942", "gfx90a:xnack+;gfx942", ""},
        {"--amdgpu-target=gfx906 -march=native", "gfx906", ""},
        {"-fopenmp -Xopenmp-target=amdgcn-amd-amdhsa -march=gfx908", "gfx908", ""},
        {"\"--generate-code=arch=compute_90a,code=[compute_90a,sm_90a]\"", "", "90a"},
        {"-gencode arch=compute_100,code=sm_100 -gencode=arch=compute_80,code=\\\"sm_86\\\"", "",
         "86-real;100-real"},
        {"-arch sm_80 --cuda-gpu-arch=sm_70 -gpu=cc75,managed", "", "70;75;80"},
        {"-arch=native", "", "native"},
        {"-DNOTE=--offload-arch=gfx90a -Wno-gfx90a -mcpu=native", "", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *text = manifest_with("CXX", examples[i][0]);
        g_autoptr(CkCommands) commands = read_manifest(text, -1);
        for (CkVendor vendor = CK_VENDOR_AMD; vendor <= CK_VENDOR_NVIDIA; vendor++) {
            g_autofree char *list = ck_strings_join(commands->gpus[vendor], ";");
            g_assert_cmpstr(list, ==, examples[i][1 + vendor]);
        }
        g_assert_null(commands->default_gpu_flags);
    }
}

static void test_compiler_behind_launchers(void)
{
    g_autofree char *text = manifest_with("CUDA", "-O3");
    g_autoptr(CkCommands) commands = read_manifest(text, -1);
    g_assert_cmpstr(g_hash_table_lookup(commands->compilers, "CUDA"), ==, "/opt/my$ cuda/nvcc");
    g_assert_cmpstr(commands->default_gpu_flags, ==, "CMAKE_CUDA_FLAGS");
}

/* Whatever is cut off or overwritten, only GPUs that the text names are reported. */
static void test_damaged_manifests(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(12);
    for (int i = 0; i < 500; i++) {
        g_autofree char *whole = manifest_with("CXX", "-x hip --offload-arch=gfx90a,gfx942 -g");
        g_autofree char *text = g_strconcat(whole, i % 100 ? "" : "include build.ninja\n", NULL);
        const int length = (int)strlen(text);
        for (int j = 0; j < 4; j++)
            text[g_rand_int_range(random, 0, length)] = "$ \n{=-"[g_rand_int_range(random, 0, 6)];
        g_autoptr(CkCommands) commands =
            read_manifest(text, i % 2 ? g_rand_int_range(random, 0, length) : length);
        for (guint j = 0; j < commands->gpus[CK_VENDOR_AMD]->len; j++)
            g_assert_nonnull(strstr(text, commands->gpus[CK_VENDOR_AMD]->pdata[j]));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch = g_dir_make_tmp("ck-commands-XXXXXX", NULL);
    g_test_add_func("/tree/commands/options", test_each_compilers_options);
    g_test_add_func("/tree/commands/compiler", test_compiler_behind_launchers);
    g_test_add_func("/tree/commands/damaged", test_damaged_manifests);
    const int status = g_test_run();
    ck_remove_tree(scratch, NULL);
    g_free(scratch);
    return status;
}
