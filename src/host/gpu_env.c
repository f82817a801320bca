#include "host/gpu_env.h"

#include "base/text.h"
#include "host/kfd.h"

#include <string.h>

#define OVERRIDE "HSA_OVERRIDE_GFX_VERSION"
#define ROCR_MASK "ROCR_VISIBLE_DEVICES"
#define HIP_MASK "HIP_VISIBLE_DEVICES"
#define CUDA_MASK "CUDA_VISIBLE_DEVICES"

static char *parse_override(const char *value)
{
    g_auto(GStrv) parts = g_strsplit(value, ".", -1);
    guint64 numbers[3];
    if (g_strv_length(parts) != G_N_ELEMENTS(numbers))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (!g_ascii_string_to_unsigned(parts[i], 10, 0, 255, &numbers[i], NULL))
            return NULL;
    return ck_gfx_name((unsigned)numbers[0], (unsigned)numbers[1], (unsigned)numbers[2]);
}

void ck_gpu_env_override_targets(GPtrArray *amd, GPtrArray *problems)
{
    for (guint i = 0; i < amd->len; i++) {
        CkGpu *gpu = amd->pdata[i];
        g_autofree char *for_node = g_strdup_printf(OVERRIDE "_%u", gpu->node);
        const char *variable = ck_getenv(for_node) ? for_node : OVERRIDE;
        const char *value = ck_getenv(variable);
        char *target = value ? parse_override(value) : NULL;
        if (target) {
            g_free(gpu->target);
            gpu->target = target;
        } else if (value) {
            ck_gpu_problem(problems,
                           "%s=%s stops ROCm programs from starting: write it as "
                           "major.minor.stepping, such as 11.0.0",
                           variable, value);
        }
    }
}

typedef enum {
    RUNTIME_ROCR,
    RUNTIME_HIP,
} Runtime;

/* HIP takes an index only as printf would write it, and the first UUID that starts with the item.
 */
static CkGpu *find_as_hip(const GPtrArray *candidates, const char *item)
{
    for (guint i = 0; i < candidates->len; i++) {
        CkGpu *gpu = candidates->pdata[i];
        g_autofree char *index = g_strdup_printf("%u", i);
        if (g_str_equal(item, index))
            return gpu;
        if (g_str_has_prefix(item, "GPU-") && gpu->uuid && g_str_has_prefix(gpu->uuid, item))
            return gpu;
    }
    return NULL;
}

/* Both runtimes' lists end, silently, at the first item that names no GPU. */
static void apply_mask(CkGpus *gpus, const GPtrArray *candidates, const char *variable,
                       Runtime runtime, GPtrArray *left)
{
    const char *mask = g_getenv(variable);
    if (!mask || candidates->len == 0) {
        g_ptr_array_extend(left, (GPtrArray *)candidates, NULL, NULL);
        return;
    }
    if (ck_gpu_mask_hides_all(variable, mask, gpus->problems))
        return;
    g_auto(GStrv) items = g_strsplit(mask, ",", -1);
    for (char **item = items; *item && (**item || item[1]); item++) {
        CkGpu *gpu = runtime == RUNTIME_HIP ? find_as_hip(candidates, *item)
                                            : ck_gpu_list_find(candidates, g_strstrip(*item));
        if (!gpu) {
            ck_gpu_mask_ends_at(variable, mask, *item, candidates->len, gpus->problems);
            return;
        }
        if (!g_ptr_array_find(left, gpu, NULL)) {
            g_ptr_array_add(left, gpu);
        } else if (runtime == RUNTIME_ROCR) {
            ck_gpu_problem(gpus->problems, "%s=%s ends at '%s', which is repeated", variable, mask,
                           *item);
            return;
        }
    }
}

void ck_gpu_env_show_amd(CkGpus *gpus, const GPtrArray *amd)
{
    g_autoptr(GPtrArray) for_rocm = g_ptr_array_new();
    apply_mask(gpus, amd, ROCR_MASK, RUNTIME_ROCR, for_rocm);
    apply_mask(gpus, for_rocm, g_getenv(HIP_MASK) ? HIP_MASK : CUDA_MASK, RUNTIME_HIP,
               gpus->visible);
}

void ck_gpu_pin(const CkGpu *gpu, CkProc *proc)
{
    /* The partitions of an AMD GPU share its UUID, and CUDA's indices need not be ours. */
    const bool amd = gpu->vendor == CK_VENDOR_AMD;
    g_autofree char *index = g_strdup_printf("%u", gpu->index);
    ck_proc_setenv(proc, ROCR_MASK, amd ? index : NULL);
    ck_proc_setenv(proc, HIP_MASK, NULL);
    ck_proc_setenv(proc, "GPU_DEVICE_ORDINAL", NULL);
    ck_proc_setenv(proc, CUDA_MASK, amd ? NULL : gpu->uuid ? gpu->uuid : index);
}
