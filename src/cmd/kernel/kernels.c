#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/html.h"
#include "cli/json/kernel.h"
#include "cli/report_file.h"
#include "cli/terminal.h"
#include "cmd/building/options.h"
#include "cmd/kernel/report.h"
#include "cmd/table.h"
#include "graph/targets.h"
#include "kernel/baseline.h"
#include "kernel/scan.h"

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

static GPtrArray *read_operands(CkContext *context, GError **error)
{
    g_autoptr(GPtrArray) paths = ck_strings_new();
    for (guint i = 0; i < context->args->operands->len; i++)
        if (!add_paths(context, ck_args_operand(context->args, i), paths, error))
            return NULL;
    return ck_scan_files(paths, error);
}

static bool show(const CkContext *context, const GArray *rows, GError **error)
{
    CkKernelsView view = {.compared = ck_args_has(context->args, "baseline"),
                          .full_names = ck_args_has(context->args, "full-names")};
    if (ck_context_json(context)) {
        ck_json_print_kernels(rows, view.compared);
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
    return ck_report_save(page, ck_report_write_html, path, error);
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
    g_autoptr(GPtrArray) baseline =
        baseline_path ? ck_kernels_read_baseline(baseline_path, error) : NULL;
    if (baseline_path && !baseline)
        return false;

    ck_kernels_name(kernels, baseline);
    g_autoptr(GArray) rows = ck_listing_new(kernels, baseline);
    const char *gpu = ck_args_value(args, "gpu");
    const char *filter = ck_args_value(args, "filter");
    const bool gated = ck_args_has(args, "fail-on-spill");
    if (!ck_listing_choose(rows, kernels, gpu, filter, error))
        return false;
    if (gated && (gpu || filter) && !ck_listing_check_some_built(rows, error))
        return false;
    ck_listing_sort(rows, (CkKernelOrder)order);
    if (!show(context, rows, error))
        return false;
    return !gated || ck_listing_check_spills(rows, error);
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
