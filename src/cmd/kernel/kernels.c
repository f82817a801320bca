#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/html.h"
#include "cli/report_file.h"
#include "cli/terminal.h"
#include "cmd/building/options.h"
#include "cmd/kernel/report.h"
#include "cmd/table.h"
#include "graph/targets.h"
#include "kernel/baseline.h"
#include "kernel/scan.h"
#include "names/kernel_name.h"

#include <malloc.h>

static const char *const order_names[] = {
    [CK_ORDER_NAME] = "name",           [CK_ORDER_TARGET] = "target",
    [CK_ORDER_VGPRS] = "vgprs",         [CK_ORDER_AGPRS] = "agprs",
    [CK_ORDER_SGPRS] = "sgprs",         [CK_ORDER_SPILLS] = "spills",
    [CK_ORDER_SCRATCH] = "scratch",     [CK_ORDER_LDS] = "lds",
    [CK_ORDER_OCCUPANCY] = "occupancy", NULL,
};

static bool add_paths(CkContext *context, const char *operand, GPtrArray *paths, GError **error)
{
    if (strchr(operand, '/') || (g_file_test(operand, G_FILE_TEST_EXISTS) && !ck_is_dir(operand))) {
        g_ptr_array_add(paths, g_strdup(operand));
        return true;
    }
    const CkTree *tree = ck_context_tree(context, error);
    if (tree)
        return ck_graph_target_files(tree, operand, paths, error);
    g_prefix_error(error,
                   "there is no file '%s', and it cannot be looked up as a target: ", operand);
    return false;
}

/* GPU code that cannot be read must never pass for "no kernels, so no spills". */
static GPtrArray *finish_scan(CkScan *scan, GError **error)
{
    g_autoptr(GPtrArray) unread = ck_strings_new();
    g_autoptr(GPtrArray) kernels = ck_scan_finish(scan, unread, error);
    if (kernels && kernels->len == 0 && unread->len > 0) {
        ck_error_set(error, CK_ERROR_FORMAT, "%s", (const char *)unread->pdata[0]);
        return NULL;
    }
    ck_warn_each(unread);
    return g_steal_pointer(&kernels);
}

static GPtrArray *read_operands(CkContext *context, GError **error)
{
    g_autoptr(GPtrArray) paths = ck_strings_new();
    for (guint i = 0; i < context->args->operands->len; i++)
        if (!add_paths(context, ck_args_operand(context->args, i), paths, error))
            return NULL;

    g_autoptr(CkScan) scan = ck_scan_new();
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *name = g_path_is_absolute(path) ? ck_path_display(path) : g_strdup(path);
        g_autoptr(GBytes) contents = ck_scan_load(path, error);
        if (!contents || !ck_scan_add(scan, name, contents, error))
            return NULL;
    }
    return finish_scan(scan, error);
}

static GPtrArray *read_baseline(const char *path, GError **error)
{
    g_autoptr(GBytes) contents = ck_scan_load(path, error);
    if (!contents)
        return NULL;
    gsize length = 0;
    const char *data = g_bytes_get_data(contents, &length);
    if (length == 0 || ck_scan_recognises(contents)) {
        g_autoptr(CkScan) scan = ck_scan_new();
        return ck_scan_add(scan, path, contents, error) ? finish_scan(scan, error) : NULL;
    }
    if (length > CK_JSON_MAX_FILE_BYTES || memchr(data, '\0', length)) {
        ck_error_set(error, CK_ERROR_FORMAT,
                     "%s is neither a built file nor JSON in UTF-8 of at most 256 MiB", path);
        return NULL;
    }
    g_autofree char *text = g_strndup(data, length);
    g_autoptr(CkJson) json = ck_json_parse(text, path, error);
    return json ? ck_kernels_from_json(json, path, error) : NULL;
}

static GPtrArray *distinct_values(const GPtrArray *kernels, bool of_targets)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *values = ck_strings_new();
    for (guint i = 0; i < kernels->len; i++) {
        const CkKernel *kernel = kernels->pdata[i];
        g_autofree char *value = of_targets ? g_strdup(kernel->target) : ck_name_base(kernel->name);
        if (!g_hash_table_contains(seen, value)) {
            g_hash_table_add(seen, value);
            g_ptr_array_add(values, g_steal_pointer(&value));
        }
    }
    return values;
}

/* Choosing nothing is an error, or a slip of the keys would let --fail-on-spill pass. */
static bool choose_rows(const CkArgs *args, const GPtrArray *kernels, GArray *rows, GError **error)
{
    const char *gpu = ck_args_value(args, "gpu");
    if (gpu)
        ck_listing_keep_target(rows, gpu);
    if (gpu && rows->len == 0) {
        g_autoptr(GPtrArray) targets = distinct_values(kernels, true);
        g_autofree char *list = ck_strings_join(targets, ", ");
        return ck_fail(error, CK_ERROR_NOT_FOUND, "no kernel was built for %s%s%s", gpu,
                       *list ? ", only for " : "", list);
    }
    const char *filter = ck_args_value(args, "filter");
    if (filter)
        ck_listing_keep_named(rows, filter);
    if (filter && rows->len == 0) {
        g_autoptr(GPtrArray) names = distinct_values(kernels, false);
        ck_error_set(error, CK_ERROR_NOT_FOUND, "no kernel's name matches '%s'", filter);
        ck_error_suggest(error, filter, names);
        return false;
    }
    return true;
}

static bool check_some_are_built(const CkArgs *args, const GArray *rows, GError **error)
{
    bool fine = !ck_args_has(args, "fail-on-spill") ||
                !(ck_args_has(args, "gpu") || ck_args_has(args, "filter"));
    for (guint i = 0; !fine && i < rows->len; i++)
        fine = g_array_index(rows, CkKernelRow, i).now != NULL;
    return fine || ck_fail(error, CK_ERROR_NOT_FOUND,
                           "--fail-on-spill has nothing to check: the chosen kernels are only in "
                           "the baseline");
}

static bool show(const CkContext *context, const GArray *rows, GError **error)
{
    CkKernelsView view = {.compared = ck_args_has(context->args, "baseline"),
                          .full_names = ck_args_has(context->args, "full-names")};
    if (ck_context_json(context)) {
        g_autoptr(CkJson) json = ck_listing_to_json(rows, view.compared);
        ck_json_print(json);
    } else {
        CkKernelsView fitted = view;
        fitted.width = ck_terminal_width(fileno(stdout));
        g_autoptr(CkReport) report = ck_kernels_report(rows, fitted);
        ck_report_print(report, stdout);
    }

    const char *path = ck_args_value(context->args, "html");
    if (!path)
        return true;
    view.with_details = true;
    g_autoptr(CkReport) page = ck_kernels_report(rows, view);
    page->title = g_strdup("Kernel resources");
    if (!ck_report_save_html(page, path, error))
        return false;
    ck_note("Wrote %s", path);
    return true;
}

static bool check_spills(const GArray *rows, GError **error)
{
    const guint count = ck_listing_count_spilling(rows);
    for (guint i = 0; i < rows->len; i++) {
        const CkKernel *kernel = g_array_index(rows, CkKernelRow, i).now;
        if (!kernel || !ck_kernel_spills(kernel))
            continue;
        if (count == 1)
            return ck_fail_status(error, CK_STATUS_CHECK_FAILED, "%s spills registers on %s",
                                  kernel->name, kernel->target);
        return ck_fail_status(error, CK_STATUS_CHECK_FAILED,
                              "%u kernels spill registers, among them %s on %s", count,
                              kernel->name, kernel->target);
    }
    return true;
}

/* The pages of a decompressed bundle then serve again for the names and the table, which spares a
 * third of the page faults. The values are the highest that glibc would reach by itself. */
static void reuse_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

static bool run(CkContext *context, GError **error)
{
    reuse_freed_memory();
    const CkArgs *args = context->args;
    int order = CK_ORDER_NAME;
    if (!ck_args_choice(args, "sort", order_names, &order, error) ||
        !ck_report_check_path(ck_args_value(args, "html"), ck_report_is_html, error))
        return false;
    g_autoptr(GPtrArray) kernels = read_operands(context, error);
    if (!kernels)
        return false;
    const char *baseline_path = ck_args_value(args, "baseline");
    g_autoptr(GPtrArray) baseline = baseline_path ? read_baseline(baseline_path, error) : NULL;
    if (baseline_path && !baseline)
        return false;

    ck_kernels_name(kernels, baseline);
    g_autoptr(GArray) rows = ck_listing_new(kernels, baseline);
    if (!choose_rows(args, kernels, rows, error) || !check_some_are_built(args, rows, error))
        return false;
    ck_listing_sort(rows, (CkKernelOrder)order);
    return show(context, rows, error) &&
           (!ck_args_has(args, "fail-on-spill") || check_spills(rows, error));
}

static const CkOption options[] = {
    {"filter", "PATTERN", .help = "Only kernels whose name holds this text or regular expression"},
    {"gpu", "GFX", .help = "Only kernels built for this GPU target"},
    {"sort", "KEY",
     .help = "By name, target, vgprs, agprs, sgprs, spills, scratch, lds or occupancy"},
    {"baseline", "FILE", "Show what changed since this built file, or saved --json output",
     .completes = CK_COMPLETE_FILES},
    {"fail-on-spill", .help = "Exit with status 2 when a kernel spills registers"},
    {"full-names", .help = "Show whole signatures in place of short names"},
    {"html", "FILE", "Also write the report as a web page", .completes = CK_COMPLETE_FILES,
     .is_result = true},
    CK_BUILD_DIR_OPTION,
    CK_PRESET_OPTION,
    {0},
};

const CkCommand ck_cmd_kernels = {
    .name = "kernels",
    .operands = "FILE|TARGET...",
    .summary = "Show the registers, spills, LDS and occupancy of built kernels",
    .details =
        "Reads AMD GPU code in objects, archives, shared libraries, programs and code objects.\n"
        "It needs no GPU and builds nothing. Occupancy is in waves per SIMD.\n"
        "\n"
        "Examples:\n"
        "  ck kernels example_gemm_xdl_fp16 --sort vgprs\n"
        "  ck kernels build/lib/libgemm.a --json > before.json\n"
        "  ck kernels build/lib/libgemm.a --baseline before.json --fail-on-spill",
    .options = options,
    .flags = CK_TAKES_JSON,
    .completes = CK_COMPLETE_TARGETS,
    .run = run,
};
