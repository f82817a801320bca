#include "host/gpu_use.h"

#include "base/file.h"
#include "base/text.h"
#include "host/nvidia.h"
#include "host/sysroot.h"

#include <string.h>

#define KFD_PROCESSES "/sys/class/kfd/kfd/proc"

/* -1 for what is no number, such as "-" and "[N/A]". */
static int64_t parse_number(const char *text, guint64 most)
{
    guint64 number = 0;
    return text && g_ascii_string_to_unsigned(text, 10, 0, most, &number, NULL) ? (int64_t)number
                                                                                : -1;
}

static int64_t read_number(const char *dir, const char *name, guint64 most)
{
    g_autofree char *text = ck_sysroot_read(dir, name, NULL);
    return parse_number(text ? g_strstrip(text) : NULL, most);
}

static bool has_queue_on(const char *pid, const CkGpu *gpu)
{
    g_autofree char *dir = g_build_filename(KFD_PROCESSES, pid, "queues", NULL);
    g_autoptr(GPtrArray) queues = ck_sysroot_list(dir);
    for (guint i = 0; i < queues->len; i++) {
        g_autofree char *queue = g_build_filename(dir, queues->pdata[i], NULL);
        if (read_number(queue, "gpuid", G_MAXUINT) == gpu->kfd_id)
            return true;
    }
    return false;
}

static void read_amd(const CkGpu *gpu, CkGpuUse *use)
{
    if (!gpu->device)
        return;
    g_autofree char *dir =
        g_build_filename("/sys/class/drm", strrchr(gpu->device, '/'), "device", NULL);
    use->busy_percent = (int)read_number(dir, "gpu_busy_percent", 100);
    use->memory_bytes = read_number(dir, "mem_info_vram_used", G_MAXINT64);
    g_autoptr(GPtrArray) pids = ck_sysroot_list(KFD_PROCESSES);
    for (guint i = 0; i < pids->len; i++) {
        const CkGpuProcess process = {.pid = (pid_t)parse_number(pids->pdata[i], G_MAXINT),
                                      .mib = -1};
        if (process.pid > 0 && has_queue_on(pids->pdata[i], gpu))
            g_array_append_val(use->processes, process);
    }
}

/* Each line starts "GPU PID TYPE SM". The type has a C for compute, and a G for graphics. Later
 * columns vary with the driver, so the memory's is found in the heading, "# gpu pid ... fb". */
void ck_nvidia_pmon_parse(const char *output, GArray *processes)
{
    g_auto(GStrv) lines = ck_split_list(output, "\n");
    guint memory_column = G_MAXUINT;
    for (char **line = lines; *line; line++) {
        const bool is_heading = **line == '#';
        g_auto(GStrv) fields = ck_split_list(*line + is_heading, " ");
        const guint count = g_strv_length(fields);
        for (guint i = 0; is_heading && i < count; i++)
            if (g_str_equal(fields[i], "fb"))
                memory_column = i;
        if (count < 4 || parse_number(fields[0], G_MAXINT) < 0)
            continue;
        const CkGpuProcess process = {
            .pid = (pid_t)parse_number(fields[1], G_MAXINT),
            .sm_percent = (int)parse_number(fields[3], 100),
            .mib = memory_column < count ? (int)parse_number(fields[memory_column], G_MAXINT) : -1,
        };
        /* A desktop's programs are often of both types. */
        if (process.pid > 0 && !strchr(fields[2], 'G'))
            g_array_append_val(processes, process);
    }
}

static void read_nvidia(const CkGpu *gpu, CkGpuUse *use)
{
    if (!gpu->uuid || !g_str_has_prefix(gpu->uuid, "GPU-"))
        return;
    g_autoptr(GPtrArray) problems = ck_strings_new();
    const char *const query[] = {"--query-gpu=utilization.gpu,memory.used",
                                 "--format=csv,noheader,nounits", "-i", gpu->uuid, NULL};
    g_autofree char *figures = ck_nvidia_smi(query, problems);
    g_auto(GStrv) fields = ck_split_list(figures ? figures : "", ",\n");
    if (g_strv_length(fields) == 2) {
        const int64_t mib = parse_number(fields[1], G_MAXINT);
        use->busy_percent = (int)parse_number(fields[0], 100);
        use->memory_bytes = mib < 0 ? -1 : mib * (int64_t)CK_MIB;
    }
    const char *const monitor[] = {"pmon", "-c", "1", "-s", "um", "-i", gpu->uuid, NULL};
    g_autofree char *table = ck_nvidia_smi(monitor, problems);
    ck_nvidia_pmon_parse(table ? table : "", use->processes);
}

CkGpuUse ck_gpu_use(const CkGpu *gpu)
{
    CkGpuUse use = {-1, -1, g_array_new(FALSE, FALSE, sizeof(CkGpuProcess))};
    if (gpu->vendor == CK_VENDOR_AMD)
        read_amd(gpu, &use);
    else
        read_nvidia(gpu, &use);
    return use;
}

void ck_gpu_use_clear(CkGpuUse *use)
{
    g_clear_pointer(&use->processes, g_array_unref);
}

/* AMD's driver reads the GPU's registers to answer, so it is asked only when it matters. */
static int64_t occupied_compute_units(const CkGpu *gpu, const CkGpuProcess *process)
{
    g_autofree char *dir = g_strdup_printf(KFD_PROCESSES "/%d/stats_%u", process->pid, gpu->kfd_id);
    return read_number(dir, "cu_occupancy", G_MAXINT);
}

bool ck_gpu_process_is_active(const CkGpu *gpu, const CkGpuProcess *process)
{
    if (gpu->vendor == CK_VENDOR_NVIDIA)
        return process->sm_percent > 0;
    return occupied_compute_units(gpu, process) > 0;
}

bool ck_gpu_process_shows_activity(const CkGpu *gpu, const CkGpuProcess *process)
{
    return gpu->vendor == CK_VENDOR_NVIDIA || occupied_compute_units(gpu, process) >= 0;
}

bool ck_gpu_is_busy(const CkGpu *gpu, const CkGpuUse *use)
{
    if (use->busy_percent >= CK_GPU_BUSY_PERCENT)
        return true;
    for (guint i = 0; i < use->processes->len; i++)
        if (ck_gpu_process_is_active(gpu, &g_array_index(use->processes, CkGpuProcess, i)))
            return true;
    return false;
}
