/* What one compiled GPU kernel costs. */
#pragma once

#include "base/error.h"
#include "kernel/assembly.h"

#include <stdint.h>

/* The figures that the compiler records. On NVIDIA, VGPRs are a thread's registers, scratch is its
 * stack, and LDS is shared memory. */
typedef enum {
    CK_KERNEL_VGPRS, /* with the AGPRs, on GPUs where both share one register file */
    CK_KERNEL_AGPRS,
    CK_KERNEL_SGPRS,
    CK_KERNEL_VGPR_SPILLS,
    CK_KERNEL_SGPR_SPILLS,
    CK_KERNEL_SCRATCH_BYTES,  /* for each lane */
    CK_KERNEL_LDS_BYTES,      /* static */
    CK_KERNEL_WORKGROUP_SIZE, /* the largest that it may be launched with */
    CK_KERNEL_WAVEFRONT_SIZE,
    CK_KERNEL_FIGURE_COUNT,
} CkKernelFigure;

typedef enum {
    CK_LIMIT_NONE, /* the hardware runs no more waves than this */
    CK_LIMIT_VGPRS,
    CK_LIMIT_SGPRS,
    CK_LIMIT_LDS,
    CK_LIMIT_WORKGROUP,
    CK_LIMIT_WAVES_PER_EU, /* registers are reserved beyond those in use, as that attribute does */
    CK_LIMIT_BARRIERS,
    CK_LIMIT_COUNT,
} CkOccupancyLimit;

typedef struct {
    unsigned waves; /* on each SIMD, or warps on each SM; 0 when the target is unknown */
    unsigned max_waves;
    CkOccupancyLimit limit;
} CkOccupancy;

#define CK_CODE_HASH_LENGTH 16

typedef struct {
    char *symbol;       /* mangled */
    char *name;         /* short; NULL until ck_kernels_name */
    const char *target; /* interned: "gfx942", "gfx90a:xnack+", "sm_90a" */
    const char *file;   /* interned: "app", "libgemm.a(gemm.o)" */
    uint32_t figures[CK_KERNEL_FIGURE_COUNT];
    bool dynamic_stack; /* it may need more scratch than its figure says */
    bool may_spill;     /* it uses memory in a way that the file does not tell from spilling */
    CkOccupancy occupancy;

    /* Both cover the functions that it calls. The hash is empty when the code is not known. */
    char code_hash[CK_CODE_HASH_LENGTH + 1];
    uint64_t code_bytes;
    bool needs_other_file; /* it is not linked, and the hash lacks a function or variable */
    /* The part of a file that holds its code object, and which of those in there it is. NULL for a
     * kernel from saved JSON. */
    GBytes *container;
    guint image_index;

    /* From kernel/disassemble.h; the loop also from saved JSON. */
    bool loop_is_known;
    CkLoop loop;
    CkAssembly *assembly;
} CkKernel;

/* An array that owns its CkKernel. */
GPtrArray *ck_kernels_new(void);
/* Appends a blank kernel. */
CkKernel *ck_kernels_add(GPtrArray *kernels);

/* What some files hold. */
typedef struct {
    GPtrArray *kernels;
    GPtrArray *unread; /* a sentence for each kind of GPU code that has no figures to read */
    bool has_gaps;     /* not all of that is only the fallback for GPUs that it was not built for */
} CkKernelSet;

CkKernelSet *ck_kernel_set_new(void);
void ck_kernel_set_free(CkKernelSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkKernelSet, ck_kernel_set_free)

/* Gives short names that are distinct across both lists. `others` may be NULL. */
void ck_kernels_name(const GPtrArray *kernels, const GPtrArray *others);

bool ck_kernel_is_nvidia(const CkKernel *kernel);
bool ck_kernel_spills(const CkKernel *kernel);
