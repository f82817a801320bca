/* The GPU compilers on this machine. The caller frees paths. */
#pragma once

#include <stdbool.h>

#define CK_USUAL_ROCM_ROOT "/opt/rocm"

/* ROCm's C++ compiler: in the installation below, else on PATH. NULL when none. */
char *ck_toolchain_find_rocm_compiler(void);
/* The ROCm installation that holds a compiler: ROCM_PATH, else /opt/rocm, else the one that pip
 * installed, for which rocm-sdk is asked. May be NULL. */
char *ck_toolchain_find_rocm_root(void);

/* nvcc: CUDACXX, else on PATH, else under CUDA_PATH, CUDA_HOME or /usr/local/cuda. */
char *ck_toolchain_find_cuda_compiler(void);

/* ROCm's compiler, else an nvcc that CUDACXX or PATH names, else NULL. */
char *ck_toolchain_find_gpu_compiler(void);
bool ck_toolchain_has_gpu_compiler(void);

/* The path of a compiler that the user named, perhaps with arguments after it; or NULL. */
char *ck_toolchain_locate(const char *named);

/* Each runs the compiler. */
bool ck_toolchain_knows_amd_gpu(const char *compiler, const char *name);
bool ck_toolchain_knows_nvidia_gpu(const char *nvcc, const char *number);
