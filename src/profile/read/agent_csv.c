#include "base/text.h"
#include "format/input.h"
#include "profile/read/kind.h"
#include "profile/read/trace_readers.h"

typedef struct {
    CkGpuTrace *trace;
    int node, arch, model;
} Reader;

static bool take_header(CkCsv *csv, void *data, G_GNUC_UNUSED GError **error)
{
    Reader *reader = data;
    reader->node = ck_csv_keep_titled(csv, "Logical_Node_Id");
    reader->arch = ck_csv_keep_titled(csv, "Name");
    reader->model = ck_csv_keep_titled(csv, "Product_Name");
    return true;
}

static bool take_row(CkCsv *csv, void *data, G_GNUC_UNUSED GError **error)
{
    const Reader *reader = data;
    const char *arch = ck_csv_field(csv, reader->arch);
    const int64_t node = g_ascii_strtoll(ck_csv_field(csv, reader->node), NULL, 10);
    if (g_str_has_prefix(arch, "gfx") && ck_gpu_trace_uses_gpu(reader->trace, node))
        ck_gpu_trace_name_gpu(reader->trace, ck_csv_field(csv, reader->model), arch);
    return true;
}

void ck_read_agent_csv(const char *path, CkGpuTrace *trace)
{
    static const char *const required[] = {"Logical_Node_Id", NULL};
    static const CkCsvFormat format = {required, take_header, .on_row = take_row};
    g_autofree char *dir = g_path_get_dirname(path);
    g_autofree char *own = g_path_get_basename(path);
    g_autofree char *stem = ck_profile_file_stem(own);
    g_autofree char *name = g_strconcat(stem, "_agent_info.csv", NULL);
    g_autofree char *agents = ck_input_find(dir, name);
    g_autoptr(GError) cause = NULL;
    if (agents && !ck_csv_read(agents, &format, &(Reader){.trace = trace}, trace->warnings, &cause))
        ck_strings_addf(trace->warnings, "%s", cause->message);
}
