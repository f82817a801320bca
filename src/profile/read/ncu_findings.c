#include "profile/read/ncu_findings.h"

#include "base/path.h"
#include "base/text.h"

typedef struct {
    GHashTable *findings;
    int id, rule, type, text;
} Reader;

static bool take_header(CkCsv *csv, void *data, G_GNUC_UNUSED GError **error)
{
    Reader *reader = data;
    reader->id = ck_csv_keep_titled(csv, "ID");
    reader->rule = ck_csv_keep_titled(csv, "Rule Name");
    reader->type = ck_csv_keep_titled(csv, "Rule Type");
    reader->text = ck_csv_keep_titled(csv, "Rule Description");
    return true;
}

static bool take_row(CkCsv *csv, void *data, G_GNUC_UNUSED GError **error)
{
    const Reader *reader = data;
    const char *type = ck_csv_field(csv, reader->type);
    const char *text = ck_csv_field(csv, reader->text);
    /* Versions before 2023 gave their advice as warnings; later ones warn of missing metrics. */
    const bool is_advice = g_str_equal(type, "OPT") ||
                           (g_str_equal(type, "WRN") && !strstr(text, "could not be found"));
    int64_t id = 0;
    if ((!is_advice && !g_str_equal(ck_csv_field(csv, reader->rule), "SOLBottleneck")) ||
        !g_ascii_string_to_signed(ck_csv_field(csv, reader->id), 10, 0, G_MAXINT64, &id, NULL))
        return true;
    if (!g_hash_table_contains(reader->findings, &id))
        g_hash_table_insert(reader->findings, g_memdup2(&id, sizeof id), ck_strings_new());
    g_ptr_array_add(g_hash_table_lookup(reader->findings, &id), g_strdup(text));
    return true;
}

GHashTable *ck_ncu_findings_read(const CkWorkload *workload)
{
    static const char *const required[] = {"Rule Description", "Process ID", NULL};
    static const CkCsvFormat format = {required, take_header, take_row, .amid_text = true,
                                       .short_rows = true};
    Reader reader = {g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                           (GDestroyNotify)g_ptr_array_unref)};
    g_autofree char *details = ck_workload_ncu_file(workload, CK_PROFILE_NCU_DETAILS);
    const char *path = details ? details : workload->counters;
    g_autoptr(GPtrArray) warnings = ck_strings_new();
    if (workload->vendor == CK_VENDOR_NVIDIA && ck_is_file(path))
        ck_csv_read(path, &format, &reader, warnings, NULL);
    return reader.findings;
}

const GPtrArray *ck_ncu_findings_of(GHashTable *findings, const CkWorkload *workload,
                                    const GArray *rows)
{
    const guint last = g_array_index(rows, guint, rows->len - 1);
    return g_hash_table_lookup(findings, &ck_dispatch_at(workload->dispatches, last)->id);
}
