#include "host/gpu_list.h"

#include "base/text.h"
#include "host/sysroot.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static void free_gpu(void *data)
{
    CkGpu *gpu = data;
    g_free(gpu->target);
    g_free(gpu->name);
    g_free(gpu->uuid);
    g_free(gpu->device);
    g_free(gpu);
}

GPtrArray *ck_gpu_list_new(void)
{
    return g_ptr_array_new_with_free_func(free_gpu);
}

CkGpu *ck_gpu_list_add(GPtrArray *list, CkVendor vendor)
{
    CkGpu *gpu = g_new0(CkGpu, 1);
    gpu->vendor = vendor;
    gpu->index = list->len;
    gpu->position = list->len;
    g_ptr_array_add(list, gpu);
    return gpu;
}

CkGpu *ck_gpu_list_find(const GPtrArray *list, const char *item)
{
    guint64 index = 0;
    if (g_ascii_string_to_unsigned(item, 10, 0, G_MAXUINT, &index, NULL))
        return index < list->len ? list->pdata[index] : NULL;

    const size_t length = strlen(item);
    if (length <= strlen("GPU-"))
        return NULL;
    CkGpu *found = NULL;
    for (guint i = 0; i < list->len; i++) {
        CkGpu *gpu = list->pdata[i];
        if (!gpu->uuid || g_ascii_strncasecmp(gpu->uuid, item, length) != 0)
            continue;
        if (found)
            return NULL;
        found = gpu;
    }
    return found;
}

void ck_gpu_problem(GPtrArray *problems, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *sentence = ck_printable(g_strdelimit(text, "\n", ' '));
    ck_strings_add_once(problems, sentence);
}

bool ck_gpu_mask_hides_all(const char *variable, const char *mask, GPtrArray *problems)
{
    if (*mask && strcmp(mask, "-1") != 0)
        return false;
    ck_gpu_problem(problems, "%s='%s' hides every GPU", variable, mask);
    return true;
}

void ck_gpu_mask_ends_at(const char *variable, const char *mask, const char *item, guint count,
                         GPtrArray *problems)
{
    ck_gpu_problem(
        problems,
        "%s=%s ends at '%s', which does not name one of the %u GPU%s that it can choose from",
        variable, mask, item, count, ck_plural(count));
}

CkDeviceState ck_gpu_device_state(const char *device, GPtrArray *problems)
{
    g_autofree char *path = ck_sysroot_path(device);
    if (access(path, R_OK | W_OK) == 0 || errno == EROFS)
        return CK_DEVICE_USABLE;
    if (errno == EPERM)
        return CK_DEVICE_HIDDEN;
    if (errno != EACCES)
        return CK_DEVICE_MISSING;
    ck_gpu_problem(problems, "permission denied on %s: you are not in the group that owns it",
                   device);
    return CK_DEVICE_DENIED;
}

static void keep_line(const char *line, void *data)
{
    GString *output = data;
    if (output->len < CK_SYSROOT_MAX_FILE_BYTES)
        g_string_append_printf(output, "%s\n", line);
}

char *ck_gpu_ask(CkProc *tool, GPtrArray *problems)
{
    GString *output = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    /* With a wedged driver these tools hang. Waking eight sleeping GPUs takes some seconds. */
    tool->most_silence_ms = 60 * 1000;
    const bool mute = !ck_proc_capture_lines(tool, keep_line, output, &error) && output->len == 0;
    if (mute)
        ck_gpu_problem(problems, "%s", error->message);
    return g_string_free(output, mute);
}
