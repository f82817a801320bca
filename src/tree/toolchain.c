#include "tree/toolchain.h"

#include "base/text.h"

static char *program_under(const char *dir, const char *relative)
{
    g_autofree char *path = dir ? g_build_filename(dir, relative, NULL) : NULL;
    return path ? g_find_program_in_path(path) : NULL;
}

static char *rocm_compiler_under(const char *root)
{
    static const char *const places[] = {"llvm/bin/clang++", "lib/llvm/bin/clang++",
                                         "bin/amdclang++", "bin/hipcc"};
    char *compiler = NULL;
    for (size_t i = 0; !compiler && i < G_N_ELEMENTS(places); i++)
        compiler = program_under(root, places[i]);
    return compiler;
}

const char *ck_toolchain_rocm_root(void)
{
    const char *const roots[] = {ck_getenv("ROCM_PATH"), "/opt/rocm"};
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++) {
        g_autofree char *compiler = rocm_compiler_under(roots[i]);
        if (compiler)
            return roots[i];
    }
    return NULL;
}

char *ck_toolchain_find_rocm_compiler(void)
{
    char *compiler = rocm_compiler_under(ck_toolchain_rocm_root());
    if (!compiler)
        compiler = g_find_program_in_path("amdclang++");
    return compiler ? compiler : g_find_program_in_path("hipcc");
}

static char *named_cuda_compiler(void)
{
    const char *named = ck_getenv("CUDACXX");
    return g_find_program_in_path(named ? named : "nvcc");
}

char *ck_toolchain_find_cuda_compiler(void)
{
    const char *const roots[] = {ck_getenv("CUDA_PATH"), ck_getenv("CUDA_HOME"), "/usr/local/cuda"};
    char *compiler = named_cuda_compiler();
    for (size_t i = 0; !compiler && i < G_N_ELEMENTS(roots); i++)
        compiler = program_under(roots[i], "bin/nvcc");
    return compiler;
}

char *ck_toolchain_find_gpu_compiler(void)
{
    char *compiler = ck_toolchain_find_rocm_compiler();
    return compiler ? compiler : named_cuda_compiler();
}

bool ck_toolchain_has_gpu_compiler(void)
{
    g_autofree char *compiler = ck_toolchain_find_gpu_compiler();
    return compiler != NULL;
}
