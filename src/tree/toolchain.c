#include "tree/toolchain.h"

#include "base/path.h"
#include "base/proc.h"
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

static bool holds_rocm_compiler(const char *root)
{
    g_autofree char *compiler = rocm_compiler_under(root);
    return compiler != NULL;
}

char *ck_toolchain_find_rocm_root(void)
{
    const char *const roots[] = {ck_getenv("ROCM_PATH"), CK_USUAL_ROCM_ROOT};
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
        if (holds_rocm_compiler(roots[i]))
            return g_strdup(roots[i]);
    if (!ck_is_installed("rocm-sdk"))
        return NULL;
    g_autoptr(CkProc) sdk = ck_proc_new("rocm-sdk", "path", "--root", NULL);
    g_autofree char *root = ck_proc_capture(sdk, NULL);
    return root && holds_rocm_compiler(g_strstrip(root)) ? g_steal_pointer(&root) : NULL;
}

char *ck_toolchain_find_rocm_compiler(void)
{
    g_autofree char *root = ck_toolchain_find_rocm_root();
    char *compiler = rocm_compiler_under(root);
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

char *ck_toolchain_locate(const char *named)
{
    char *path = g_find_program_in_path(named);
    g_autofree char *first_word = g_strndup(named, strcspn(named, "; "));
    return path ? path : g_find_program_in_path(first_word);
}

bool ck_toolchain_knows_amd_gpu(const char *compiler, const char *name)
{
    g_autoptr(CkProc) probe = ck_proc_new(compiler, NULL);
    ck_proc_addf(probe, "--offload-arch=%s", name);
    ck_proc_add(probe, "-x", "hip", "-nogpuinc", "-nogpulib", "-E", "/dev/null", NULL);
    g_autofree char *output = ck_proc_capture(probe, NULL);
    return output != NULL;
}

bool ck_toolchain_knows_nvidia_gpu(const char *nvcc, const char *number)
{
    g_autoptr(CkProc) probe = ck_proc_new(nvcc, "--list-gpu-code", NULL);
    g_autofree char *output = ck_proc_capture(probe, NULL);
    g_autofree char *line = g_strconcat("sm_", number, "\n", NULL);
    return output && strstr(output, line);
}
