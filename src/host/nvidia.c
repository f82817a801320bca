#include "host/nvidia.h"

#include "base/text.h"
#include "host/sysroot.h"

#include <inttypes.h>
#include <string.h>

#define DRIVER_GPUS "/proc/driver/nvidia/gpus"
#define DEVICE_PREFIX "nvidia"

/* NULL for a GPU that this container or job was not given. */
static CkGpu *add_device(GPtrArray *gpus, uint64_t minor, GPtrArray *problems)
{
    g_autofree char *device = g_strdup_printf("/dev/" DEVICE_PREFIX "%" PRIu64, minor);
    const CkDeviceState state = ck_gpu_device_state(device, problems);
    if (state == CK_DEVICE_MISSING || state == CK_DEVICE_HIDDEN)
        return NULL;
    CkGpu *gpu = ck_gpu_list_add(gpus, CK_VENDOR_NVIDIA);
    gpu->device = g_steal_pointer(&device);
    return gpu;
}

static void read_driver_gpu(const char *bus_id, GPtrArray *gpus, GPtrArray *problems)
{
    g_autofree char *dir = g_build_filename(DRIVER_GPUS, bus_id, NULL);
    g_autofree char *text = ck_sysroot_read(dir, "information", NULL);
    uint64_t minor = 0;
    if (!ck_field_number(text, "Device Minor", &minor)) {
        if (text)
            ck_gpu_problem(problems, "cannot use %s/information: it is %s", dir,
                           *text ? "truncated or damaged" : "empty");
        return;
    }
    g_autofree char *excluded = ck_field_text(text, "GPU Excluded");
    CkGpu *gpu = g_strcmp0(excluded, "Yes") != 0 ? add_device(gpus, minor, problems) : NULL;
    if (!gpu)
        return;
    g_autofree char *model = ck_field_text(text, "Model");
    g_autofree char *uuid = ck_field_text(text, "GPU UUID");
    gpu->name = model ? ck_printable(model) : NULL;
    /* Until something first opens a GPU, the driver shows question marks. */
    gpu->uuid = uuid && !strchr(uuid, '?') ? g_steal_pointer(&uuid) : NULL;
}

static GPtrArray *gpus_from_files(GPtrArray *problems)
{
    GPtrArray *gpus = ck_gpu_list_new();
    g_autoptr(GPtrArray) bus_ids = ck_sysroot_list(DRIVER_GPUS);
    ck_strings_sort(bus_ids); /* hexadecimal, of fixed width */
    for (guint i = 0; i < bus_ids->len; i++)
        read_driver_gpu(bus_ids->pdata[i], gpus, problems);
    if (gpus->len > 0 || !ck_sysroot_exists("/dev/nvidiactl"))
        return gpus;

    /* Sandboxes have the devices, but not the driver's folder in /proc. */
    g_autoptr(GPtrArray) names = ck_sysroot_list("/dev");
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        guint64 minor = 0;
        if (g_str_has_prefix(name, DEVICE_PREFIX) &&
            g_ascii_string_to_unsigned(name + strlen(DEVICE_PREFIX), 10, 0, 254, &minor, NULL))
            add_device(gpus, minor, problems);
    }
    return gpus;
}

/* "9.0" gives "sm_90"; "[N/A]", NULL. */
static char *target_name(const char *capability)
{
    g_auto(GStrv) parts = g_strsplit(capability, ".", 2);
    guint64 major = 0;
    guint64 minor = 0;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, 99, &major, NULL) ||
        !g_ascii_string_to_unsigned(parts[1], 10, 0, 9, &minor, NULL))
        return NULL;
    return g_strdup_printf("sm_%u%u", (unsigned)major, (unsigned)minor);
}

GPtrArray *ck_nvidia_smi_parse(const char *output, GPtrArray *problems)
{
    GPtrArray *gpus = ck_gpu_list_new();
    g_auto(GStrv) lines = ck_split_list(output, "\n");
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ", ", 3);
        if (g_strv_length(fields) != 3 || !g_str_has_prefix(fields[0], "GPU-")) {
            ck_gpu_problem(problems, "nvidia-smi says '%.200s'", *line);
            continue;
        }
        CkGpu *gpu = ck_gpu_list_add(gpus, CK_VENDOR_NVIDIA);
        gpu->uuid = g_strdup(fields[0]);
        gpu->target = target_name(fields[1]);
        gpu->name = ck_printable(fields[2]);
    }
    return gpus;
}

char *ck_nvidia_smi(const char *const *arguments, GPtrArray *problems)
{
    g_autofree char *program = g_find_program_in_path("nvidia-smi");
    if (!program)
        program = g_find_program_in_path("/usr/lib/wsl/lib/nvidia-smi");
    if (!program)
        return NULL;
    g_autoptr(CkProc) proc = ck_proc_new(program, NULL);
    for (; *arguments; arguments++)
        ck_proc_add(proc, *arguments, NULL);
    return ck_gpu_ask(proc, problems);
}

static GPtrArray *gpus_from_smi(GPtrArray *problems)
{
    const char *const query[] = {"--query-gpu=uuid,compute_cap,name", "--format=csv,noheader",
                                 NULL};
    g_autofree char *output = ck_nvidia_smi(query, problems);
    return ck_nvidia_smi_parse(output ? output : "", problems);
}

GPtrArray *ck_nvidia_gpus(CkGpuSearch search, GPtrArray *problems)
{
    g_autoptr(GPtrArray) from_files = gpus_from_files(problems);
    g_autoptr(GPtrArray) gpus = search == CK_GPUS_THOROUGH ? gpus_from_smi(problems) : NULL;
    if (!gpus || gpus->len == 0)
        return g_steal_pointer(&from_files);

    for (guint i = 0; i < gpus->len; i++) {
        CkGpu *gpu = gpus->pdata[i];
        const CkGpu *same = ck_gpu_list_find(from_files, gpu->uuid);
        if (!same && from_files->len == gpus->len)
            same = from_files->pdata[i];
        gpu->device = same ? g_strdup(same->device) : NULL;
    }
    return g_steal_pointer(&gpus);
}
