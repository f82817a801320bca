#include "container/variables.h"

#include <fnmatch.h>
#include <glib.h>

/* clang-format off */
static const char *const steering[] = {
    /* The terminal and the build. */
    "TERM", "COLORTERM", "NO_COLOR", "CLICOLOR_FORCE", "NINJA_STATUS",
    /* Tests, sanitizers and coverage. */
    "GTEST_*", "CTEST_*", "BENCHMARK_*", "BOOST_TEST_*", "*SAN_OPTIONS", "LLVM_PROFILE_FILE",
    "GCOV_PREFIX*", "MALLOC_*", "GLIBC_TUNABLES",
    /* Threads. */
    "OMP_*", "KMP_*", "GOMP_*", "LIBOMPTARGET_*", "*_NUM_THREADS", "MKL_*", "OPENBLAS_*",
    /* AMD's runtime and libraries. */
    "HSA_*", "HSAKMT_*", "HIP_*", "AMD_*", "ROC_*", "ROCR_*", "GPU_*", "DEBUG_CLR_*", "DEBUG_HIP_*",
    "RCCL_*", "ROCSHMEM_*", "ROCBLAS_*", "ROCFFT_*", "ROCRAND_*", "ROCSOLVER_*", "ROCSPARSE_*",
    "HIPBLAS*", "HIPSPARSE*", "HIPTENSOR_*", "HIPFFT_*", "HIPRAND_*", "HIPSOLVER_*", "HIPRTC_*",
    "HIPCUB_*", "ROCPRIM_*", "ROCTHRUST_*", "ROCWMMA_*", "MSCCL*", "MIOPEN_*", "TENSILE_*",
    /* NVIDIA's. */
    "CUDA_*", "CUBLAS*", "CUDNN_*", "CUFFT_*", "CUSPARSE*", "CUSOLVER*", "CUTENSOR_*", "NCCL_*",
    "CUTLASS_*", "NVSHMEM_*", "NVIDIA_TF32_OVERRIDE",
    /* What runs on both. */
    "UCX_*", "FI_*", "OMPI_MCA_*", "MPICH_*", "KOKKOS_*", "PYTORCH_*", "TORCH_*", "TRITON_*",
    "XLA_*", "JAX_*",
    NULL,
};

static const char *const host_only[] = {
    /* Where the host's toolkits are, and which they are. The image has its own. */
    "*PATH", "*PATHS", "*_HOME", "*_ROOT", "*_ROOT_DIR", "*_INSTALL_DIR", "*_INCLUDE*", "*_LIB",
    "*_LIBS", "*_LIB_DIR", "*_LIBRARY", "*_LIBRARY_DIR", "*_VERSION", "HIP_DIR", "ROCM_DIR",
    "CUDA_DIR", "CUTLASS_DIR", "KOKKOS_DIR", "MKL_DIR", "MPICH_DIR", "MPICH_C[CX]*",
    "HIP_PLATFORM", "HIP_COMPILER", "HIP_RUNTIME",
    /* These count the host's GPUs: see ck_devices_translate_masks. */
    "*_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
    "*_TOKEN", "*_API_KEY", "*_ACCESS_KEY", "*SECRET*", "*PASSWORD*",
    NULL,
};

/* These only look like the host's. */
static const char *const always[] = {
    "HSA_OVERRIDE_GFX_VERSION*", "*_LOG_*PATH", NULL,
};

static const char *const for_runtime[] = {
    "AMD_VISIBLE_DEVICES=*", "NVIDIA_VISIBLE_DEVICES=*", "NVIDIA_DRIVER_CAPABILITIES=*",
    "NVIDIA_DISABLE_REQUIRE=*", "NVIDIA_REQUIRE_*", "NVIDIA_MIG_*", "NVIDIA_IMEX_CHANNELS=*",
    "NVIDIA_GDS=*", "NVIDIA_GDRCOPY=*", "NVIDIA_MOFED=*", "NVIDIA_NVSWITCH=*",
    NULL,
};
/* clang-format on */

static bool matches_any(const char *const *patterns, const char *name)
{
    for (; *patterns; patterns++)
        if ((**patterns == *name || **patterns == '*') && fnmatch(*patterns, name, 0) == 0)
            return true;
    return false;
}

bool ck_variables_is_forwarded(const char *variable)
{
    g_autofree char *name = g_strndup(variable, strcspn(variable, "="));
    if (g_str_equal(name, "CK_SYSROOT") || g_str_equal(name, "CK_CONTAINER_BINARY"))
        return false;
    if (g_str_has_prefix(name, "CK_"))
        return true;
    return matches_any(steering, name) &&
           (!matches_any(host_only, name) || matches_any(always, name));
}

bool ck_variables_is_for_runtime(const char *variable)
{
    return matches_any(for_runtime, variable);
}
