#include "tree/debugger.h"

#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "tree/architectures.h"
#include "tree/toolchain.h"

static const char *const gpu_debuggers[] = {
    [CK_VENDOR_AMD] = "rocgdb",
    [CK_VENDOR_NVIDIA] = "cuda-gdb",
};

/* The vendor's folder of programs, or NULL. */
static char *find_toolkit(const CkTree *tree, CkVendor vendor)
{
    if (vendor == CK_VENDOR_AMD) {
        g_autofree char *root = ck_toolchain_find_rocm_root();
        return root ? g_build_filename(root, "bin", NULL) : NULL;
    }
    const char *cached = ck_tree_value(tree, "CMAKE_CUDA_COMPILER");
    g_autofree char *nvcc = cached ? g_strdup(cached) : ck_toolchain_find_cuda_compiler();
    return nvcc ? g_path_get_dirname(nvcc) : NULL;
}

static char *find_gpu_debugger(const CkTree *tree, CkVendor vendor)
{
    const char *name = gpu_debuggers[vendor];
    if (ck_is_installed(name))
        return g_strdup(name);
    g_autofree char *dir = find_toolkit(tree, vendor);
    g_autofree char *path = dir ? g_build_filename(dir, name, NULL) : NULL;
    return path && ck_is_installed(path) ? g_steal_pointer(&path) : NULL;
}

static char *find_debugger(const CkTree *tree)
{
    CkVendor vendor = CK_VENDOR_AMD;
    const bool has_kernels = ck_architectures_vendor_in_use(tree, &vendor);
    char *found = has_kernels ? find_gpu_debugger(tree, vendor) : NULL;
    if (found)
        return found;
    if (ck_is_installed("gdb")) {
        if (has_kernels)
            ck_note("%s is not installed, and gdb sees only the host's code",
                    gpu_debuggers[vendor]);
        return g_strdup("gdb");
    }
    /* A vendor's image often has no other, and each debugs plain programs too. */
    found = find_gpu_debugger(tree, CK_VENDOR_AMD);
    return found ? found : find_gpu_debugger(tree, CK_VENDOR_NVIDIA);
}

GPtrArray *ck_tree_debugger(const CkTree *tree, GError **error)
{
    char *program = find_debugger(tree);
    if (!program) {
        ck_error_set(error, CK_ERROR_NOT_FOUND,
                     "--gdb needs rocgdb, cuda-gdb or gdb, and none is installed or on PATH");
        return NULL;
    }
    GPtrArray *arguments = ck_strings_new();
    g_ptr_array_add(arguments, program);
    g_ptr_array_add(arguments, g_strdup("--args"));
    return arguments;
}
