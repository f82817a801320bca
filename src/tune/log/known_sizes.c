#include "tune/log/known_sizes.h"

#include "base/message.h"
#include "tune/logic/header.h"
#include "tune/logic/merge_inputs.h"

static char *format_size(int64_t m, int64_t n, int64_t batch, int64_t k)
{
    return g_strdup_printf("%jd %jd %jd %jd", (intmax_t)m, (intmax_t)n, (intmax_t)batch,
                           (intmax_t)k);
}

static GHashTable *list_rows(const CkLogic *logic)
{
    GHashTable *sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < logic->rows->len; i++) {
        const CkYaml *size = g_array_index(logic->rows, CkLogicRow, i).size;
        int64_t numbers[CK_SIZE_INDICES];
        for (size_t j = 0; j < CK_SIZE_INDICES; j++)
            numbers[j] = ck_yaml_int(ck_yaml_at(size, j), NULL, 0);
        const bool is_batched = ck_yaml_length(size) % CK_SIZE_INDICES == 0;
        g_hash_table_add(sizes, format_size(numbers[0], numbers[1], is_batched ? numbers[2] : 1,
                                            numbers[is_batched ? 3 : 2]));
    }
    return sizes;
}

static void find_in_logic(const CkLogic *logic, const GPtrArray *shapes, GHashTable *known)
{
    const CkGemmType kernels = ck_gemm_type_read(logic->problem_type);
    g_autoptr(GHashTable) rows = list_rows(logic);
    for (guint i = 0; i < shapes->len; i++) {
        const CkGemm *gemm = &((const CkShape *)shapes->pdata[i])->gemm;
        if (!ck_gemm_type_serves(&kernels, &gemm->type))
            continue;
        g_autofree char *size = format_size(gemm->size[CK_SIZE_M], gemm->size[CK_SIZE_N],
                                            gemm->size[CK_SIZE_BATCH], gemm->size[CK_SIZE_K]);
        if (g_hash_table_contains(rows, size))
            g_hash_table_add(known, shapes->pdata[i]);
    }
}

/* What the files for one GPU have. */
typedef struct {
    CkLogicHeader *first; /* NULL while there is none */
    GHashTable *shapes;
} Finding;

static void clear_finding(Finding *finding)
{
    g_clear_pointer(&finding->first, ck_logic_header_free);
    g_hash_table_unref(finding->shapes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Finding, clear_finding)

static bool add_file(Finding *finding, const CkLogic *logic, const GPtrArray *shapes,
                     GError **error)
{
    finding->first = finding->first ?: ck_logic_header_new(logic);
    if (!ck_yaml_equal(finding->first->hardware, logic->hardware))
        return ck_fail(error, CK_ERROR_FAILED,
                       "%s and %s are for different GPUs\nGive --skip-tuned the folder for yours.",
                       finding->first->doc->name, logic->doc->name);
    find_in_logic(logic, shapes, finding->shapes);
    return true;
}

bool ck_known_sizes_find(const char *path, const CkTargetGpu *gpu, const GPtrArray *shapes,
                         GHashTable *known, GError **error)
{
    g_autoptr(GPtrArray) files = ck_merge_inputs_new();
    if (!ck_merge_inputs_add(files, path, path, error))
        return false;
    g_auto(Finding) own = {.shapes = g_hash_table_new(NULL, NULL)};
    g_auto(Finding) general = {.shapes = g_hash_table_new(NULL, NULL)};
    for (guint i = 0; i < files->len; i++) {
        g_autoptr(CkLogic) logic =
            ck_logic_load(((const CkMergeInput *)files->pdata[i])->path, error);
        if (!logic)
            return false;
        if (gpu->architecture &&
            g_strcmp0(ck_yaml_text(logic->hardware, "architecture"), gpu->architecture) != 0)
            continue;
        const int64_t cu_count = ck_yaml_int(logic->hardware, "CUCount", 0);
        if (cu_count && !gpu->cu_count)
            return ck_fail(error, CK_ERROR_FAILED,
                           "%s is only for GPUs with %jd compute units\n"
                           "Say how many yours has with --cu-count N.",
                           logic->doc->name, (intmax_t)cu_count);
        if ((!cu_count || cu_count == gpu->cu_count) &&
            !add_file(cu_count ? &own : &general, logic, shapes, error))
            return false;
    }
    if (!own.first && !general.first)
        ck_warn("%s has no logic for the template's %s%s", path, gpu->architecture ?: "GPU",
                gpu->cu_count ? " with that many compute units" : "");
    for (guint i = 0; i < shapes->len; i++)
        if (g_hash_table_contains(own.first ? own.shapes : general.shapes, shapes->pdata[i]))
            g_hash_table_add(known, shapes->pdata[i]);
    return true;
}
