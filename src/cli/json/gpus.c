#include "cli/json/gpus.h"

#include "format/json.h"

static void add_figure(CkJson *object, const char *key, int64_t figure)
{
    if (figure < 0)
        ck_json_add_string(object, key, NULL);
    else
        ck_json_add_int(object, key, figure);
}

static void add_use(CkJson *object, const CkGpuStatus *status)
{
    if (status->busy || status->use.busy_percent >= 0)
        ck_json_add_bool(object, "busy", status->busy);
    else
        ck_json_add_string(object, "busy", NULL);
    add_figure(object, "busy_percent", status->use.busy_percent);
    add_figure(object, "memory_used_bytes", status->use.memory_bytes);
    CkJson *pids = ck_json_add_array(object, "pids");
    for (guint i = 0; i < status->use.processes->len; i++)
        ck_json_add_int(pids, NULL, g_array_index(status->use.processes, CkGpuProcess, i).pid);
}

static void add_holder(CkJson *parent, const CkGpuHolder *holder)
{
    if (!holder) {
        ck_json_add_string(parent, "holder", NULL);
        return;
    }
    g_autoptr(GDateTime) time = holder->since ? g_date_time_new_from_unix_utc(holder->since) : NULL;
    g_autofree char *since = time ? g_date_time_format(time, "%FT%TZ") : NULL;
    CkJson *object = ck_json_add_object(parent, "holder");
    ck_json_add_string(object, "command", holder->purpose);
    add_figure(object, "pid", holder->pid ? holder->pid : -1);
    ck_json_add_string(object, "container", holder->container);
    ck_json_add_string(object, "since", since);
}

void ck_json_print_gpus(const GArray *statuses, const GPtrArray *problems)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    CkJson *list = ck_json_add_array(json, "gpus");
    for (guint i = 0; i < statuses->len; i++) {
        const CkGpuStatus *status = &g_array_index(statuses, CkGpuStatus, i);
        const CkGpu *gpu = status->gpu;
        CkJson *item = ck_json_add_object(list, NULL);
        ck_json_add_int(item, "index", i);
        ck_json_add_string(item, "vendor", gpu->vendor == CK_VENDOR_AMD ? "amd" : "nvidia");
        ck_json_add_string(item, "target", gpu->target);
        ck_json_add_string(item, "name", gpu->name);
        ck_json_add_string(item, "uuid", gpu->uuid);
        ck_json_add_string(item, "device", gpu->device);
        ck_json_add_int(item, "compute_units", gpu->compute_units);
        add_use(item, status);
        add_holder(item, status->holder);
    }
    ck_json_add_strings(json, "problems", problems);
    ck_json_print(json);
}
