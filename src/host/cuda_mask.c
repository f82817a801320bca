#include "host/cuda_mask.h"

#include <stdlib.h>
#include <string.h>

#define MASK "CUDA_VISIBLE_DEVICES"
#define ORDER "CUDA_DEVICE_ORDER"

enum {
    UUID_DIGITS = 32,
};

/* The driver reads a number as strtoul does, whatever follows it, and keeps 32 bits. */
static CkGpu *find_by_index(const GPtrArray *nvidia, const char *item)
{
    char *end = NULL;
    const guint32 index = (guint32)strtoul(item, &end, 10);
    return end != item && index < nvidia->len ? nvidia->pdata[index] : NULL;
}

/* In lower case, without "GPU-", dashes, or what follows a whole UUID. */
static char *uuid_digits(const char *uuid)
{
    GString *digits = g_string_new(NULL);
    for (const char *at = uuid + strlen("GPU-"); *at && digits->len < UUID_DIGITS; at++)
        if (*at != '-')
            g_string_append_c(digits, g_ascii_tolower(*at));
    return g_string_free(digits, FALSE);
}

static CkGpu *find_by_uuid(const GPtrArray *nvidia, const char *item)
{
    if (!g_str_has_prefix(item, "GPU-"))
        return NULL;
    g_autofree char *start = uuid_digits(item);
    CkGpu *found = NULL;
    guint matches = 0;
    for (guint i = 0; *start && i < nvidia->len; i++) {
        CkGpu *gpu = nvidia->pdata[i];
        if (!gpu->uuid || !g_str_has_prefix(gpu->uuid, "GPU-"))
            continue;
        g_autofree char *digits = uuid_digits(gpu->uuid);
        if (g_str_has_prefix(digits, start)) {
            found = gpu;
            matches++;
        }
    }
    return matches == 1 ? found : NULL;
}

/* A MIG instance is listed nowhere but in the variable. It takes after the first GPU. */
static CkGpu *add_slice(CkGpus *gpus, const CkGpu *parent, const char *uuid)
{
    CkGpu *slice = ck_gpu_list_add(gpus->slices, CK_VENDOR_NVIDIA);
    slice->uuid = g_strdup(uuid);
    slice->target = g_strdup(parent->target);
    slice->name = g_strdup(parent->name);
    return slice;
}

/* The first item decides whether all are indices or UUIDs. */
static bool is_by_uuid(const char *mask)
{
    return mask && (g_str_has_prefix(mask, "GPU-") || g_str_has_prefix(mask, "MIG-"));
}

static CkGpu *find_item(CkGpus *gpus, const GPtrArray *nvidia, bool by_uuid, const char *item)
{
    if (!by_uuid)
        return find_by_index(nvidia, item);
    if (g_str_has_prefix(item, "MIG-"))
        return add_slice(gpus, nvidia->pdata[0], item);
    return find_by_uuid(nvidia, item);
}

/* With indices taken in the order of the bus. */
static void read_mask(CkGpus *gpus, const GPtrArray *nvidia, const char *mask, GPtrArray *shown)
{
    if (ck_gpu_mask_hides_all(MASK, mask, gpus->problems))
        return;
    g_auto(GStrv) items = g_strsplit(mask, ",", -1);
    for (char **item = items; *item && (**item || item[1]); item++) {
        CkGpu *gpu = find_item(gpus, nvidia, is_by_uuid(mask), *item);
        if (!gpu) {
            ck_gpu_mask_ends_at(MASK, mask, *item, nvidia->len, gpus->problems);
            return;
        }
        if (g_ptr_array_find(shown, gpu, NULL)) {
            ck_gpu_problem(gpus->problems, MASK "=%s hides every GPU, since '%s' is repeated", mask,
                           *item);
            g_ptr_array_set_size(shown, 0);
            return;
        }
        g_ptr_array_add(shown, gpu);
    }
}

static bool are_alike(const GPtrArray *nvidia)
{
    const CkGpu *first = nvidia->pdata[0];
    for (guint i = 1; i < nvidia->len; i++)
        if (g_strcmp0(((const CkGpu *)nvidia->pdata[i])->name, first->name) != 0)
            return false;
    return true;
}

void ck_cuda_mask_apply(CkGpus *gpus, const GPtrArray *nvidia)
{
    if (nvidia->len == 0)
        return;
    const char *mask = g_getenv(MASK);
    const char *order = g_getenv(ORDER);
    const bool by_bus = g_strcmp0(order, "PCI_BUS_ID") == 0;
    if (order && !by_bus && !g_str_equal(order, "FASTEST_FIRST")) {
        ck_gpu_problem(gpus->problems,
                       ORDER "=%s stops CUDA programs from starting: write PCI_BUS_ID or "
                             "FASTEST_FIRST",
                       order);
        return;
    }
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    if (mask)
        read_mask(gpus, nvidia, mask, shown);
    else
        g_ptr_array_extend(shown, (GPtrArray *)nvidia, NULL, NULL);

    /* Which GPU is the fastest is the driver's own guess, which no file or tool tells. */
    gpus->cuda_order_unknown = !by_bus && !is_by_uuid(mask) && !are_alike(nvidia);
    if (!gpus->cuda_order_unknown || shown->len == 0 || shown->len == nvidia->len) {
        g_ptr_array_extend(gpus->visible, shown, NULL, NULL);
        return;
    }
    g_ptr_array_extend(gpus->undecided, (GPtrArray *)nvidia, NULL, NULL);
    ck_gpu_problem(gpus->problems,
                   MASK "=%s may mean any of %u GPUs, which differ: CUDA counts the fastest first. "
                        "Set " ORDER "=PCI_BUS_ID, or name GPUs by UUID",
                   mask, nvidia->len);
}
