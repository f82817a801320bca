#include "host/kfd.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/text.h"
#include "host/sysroot.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define FIRST_RENDER_MINOR 128

static bool require(const char *text, const char *key, uint64_t *number, GError **error)
{
    return ck_field_number(text, key, number) ||
           ck_fail(error, CK_ERROR_FORMAT, "it is truncated or damaged: it gives no %s", key);
}

bool ck_kfd_parse_node(const char *text, CkKfdNode *node, GError **error)
{
    *node = (CkKfdNode){0};
    if (!*text)
        return ck_fail(error, CK_ERROR_FORMAT, "it is empty");
    if (!require(text, "simd_count", &node->simds, error))
        return false;
    if (node->simds == 0)
        return true;

    ck_field_number(text, "cpu_cores_count", &node->cpu_cores);
    ck_field_number(text, "simd_per_cu", &node->simds_per_cu);
    ck_field_number(text, "gfx_target_version", &node->target_version);
    ck_field_number(text, "device_id", &node->device_id);
    ck_field_number(text, "unique_id", &node->unique_id);
    /* The kernel writes the render minor after the target, so a whole one vouches for both. */
    if (!require(text, "drm_render_minor", &node->render_minor, error))
        return false;
    return node->render_minor >= FIRST_RENDER_MINOR ||
           ck_fail(error, CK_ERROR_FORMAT,
                   "it is truncated or damaged: %" PRIu64 " is no render minor",
                   node->render_minor);
}

char *ck_gfx_name(unsigned major, unsigned minor, unsigned stepping)
{
    return g_strdup_printf("gfx%u%x%x", major, minor, stepping);
}

/* The topology does not mark integrated GPUs, but their targets are theirs alone. */
static bool is_integrated_target(const char *target)
{
    static const char *const targets[] = {"gfx902",  "gfx909",  "gfx90c",  "gfx1013", "gfx1033",
                                          "gfx1035", "gfx1036", "gfx1037", "gfx1103", NULL};
    return target && (g_strv_contains(targets, target) || g_str_has_prefix(target, "gfx115"));
}

static char *render_device(const CkKfdNode *node)
{
    return g_strdup_printf("/dev/dri/renderD%" PRIu64, node->render_minor);
}

static CkGpu *add_gpu(GPtrArray *gpus, const CkKfdNode *node)
{
    CkGpu *gpu = ck_gpu_list_add(gpus, CK_VENDOR_AMD);
    const unsigned version = (unsigned)node->target_version;
    if (version)
        gpu->target = ck_gfx_name(version / 10000 % 100, version / 100 % 100, version % 100);
    if (node->unique_id)
        gpu->uuid = g_strdup_printf("GPU-%016" PRIx64, node->unique_id);
    if (node->simds_per_cu)
        gpu->compute_units = (unsigned)(node->simds / node->simds_per_cu);
    gpu->device_id = (unsigned)node->device_id;
    gpu->kfd_id = (unsigned)node->gpu_id;
    gpu->integrated = node->cpu_cores > 0 || is_integrated_target(gpu->target);
    return gpu;
}

/* A device cgroup lets the file open, and then refuses the read. */
static bool is_hidden(const char *path)
{
    g_auto(CkFd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char byte = 0;
    return fd >= 0 && read(fd, &byte, 1) < 0 && errno == EPERM;
}

static uint64_t read_gpu_id(const char *node)
{
    g_autofree char *dir = g_build_filename(CK_KFD_NODES, node, NULL);
    g_autofree char *text = ck_sysroot_read(dir, "gpu_id", NULL);
    return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

static GArray *read_nodes(unsigned *hidden, GPtrArray *problems)
{
    GArray *nodes = g_array_new(false, false, sizeof(CkKfdNode));
    g_autofree char *dir = ck_sysroot_path(CK_KFD_NODES);
    g_autoptr(GPtrArray) names = ck_sysroot_list(CK_KFD_NODES);

    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!g_ascii_isdigit(*name))
            continue;
        g_autofree char *path = g_build_filename(dir, name, "properties", NULL);
        g_autoptr(GError) error = NULL;
        g_autofree char *text = ck_file_read_text(path, CK_SYSROOT_MAX_FILE_BYTES, &error);
        CkKfdNode node;
        if (text && ck_kfd_parse_node(text, &node, &error)) {
            node.gpu_id = read_gpu_id(name);
            g_array_append_val(nodes, node);
            continue;
        }
        if (text)
            ck_gpu_problem(problems, "cannot use %s: %s", path, error->message);
        else if (is_hidden(path))
            ++*hidden;
        else
            ck_gpu_problem(problems, "%s", error->message);
    }
    return nodes;
}

static bool any_has_device(const GArray *nodes)
{
    for (guint i = 0; i < nodes->len; i++) {
        const CkKfdNode *node = &g_array_index(nodes, CkKfdNode, i);
        g_autofree char *device = render_device(node);
        if (node->simds && ck_sysroot_exists(device))
            return true;
    }
    return false;
}

GPtrArray *ck_kfd_gpus(GPtrArray *problems)
{
    unsigned hidden = 0;
    g_autoptr(GArray) nodes = read_nodes(&hidden, problems);
    const bool has_devices = any_has_device(nodes);
    GPtrArray *gpus = ck_gpu_list_new();
    unsigned runtime_node = 0;

    for (guint i = 0; i < nodes->len; i++) {
        const CkKfdNode *node = &g_array_index(nodes, CkKfdNode, i);
        g_autofree char *device = node->simds && has_devices ? render_device(node) : NULL;
        const CkDeviceState state =
            device ? ck_gpu_device_state(device, problems) : CK_DEVICE_USABLE;
        if (state == CK_DEVICE_MISSING || state == CK_DEVICE_HIDDEN) {
            hidden++;
            continue;
        }
        if (node->simds) {
            CkGpu *gpu = add_gpu(gpus, node);
            gpu->device = g_steal_pointer(&device);
            gpu->node = runtime_node;
        }
        runtime_node++;
    }

    /* Being given only some GPUs is how containers and schedulers work, and no problem. */
    if (gpus->len == 0 && hidden > 0)
        ck_gpu_problem(problems,
                       "this container or job was given none of the machine's %u AMD GPU%s", hidden,
                       ck_plural(hidden));
    else if (gpus->len > 0 && ck_gpu_device_state("/dev/kfd", problems) == CK_DEVICE_MISSING)
        ck_gpu_problem(problems, "/dev/kfd is missing, so programs cannot use the AMD GPUs here");
    else if (gpus->len > 0 && !has_devices)
        ck_gpu_problem(problems,
                       "/dev/dri has no render device, so programs cannot use the AMD GPUs here");
    return gpus;
}
