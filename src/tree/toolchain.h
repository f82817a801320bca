/* The GPU compilers on this machine. Nothing here starts a program. The caller frees paths. */
#pragma once

#include <stdbool.h>

/* ROCm's C++ compiler: under ROCM_PATH, else under /opt/rocm, else on PATH. NULL when none. */
char *ck_toolchain_find_rocm_compiler(void);
/* The ROCm installation that holds a compiler: ROCM_PATH or /opt/rocm. Borrowed; may be NULL. */
const char *ck_toolchain_rocm_root(void);

/* nvcc: CUDACXX, else on PATH, else under CUDA_PATH, CUDA_HOME or /usr/local/cuda. */
char *ck_toolchain_find_cuda_compiler(void);

/* ROCm's compiler, else an nvcc that CUDACXX or PATH names, else NULL. */
char *ck_toolchain_find_gpu_compiler(void);
bool ck_toolchain_has_gpu_compiler(void);
