#include "base/dry_run.h"
#include "base/message.h"
#include "base/signals.h"
#include "cli/html.h"
#include "cli/json/kernel.h"
#include "cli/report_file.h"
#include "cli/terminal.h"
#include "cmd/building/options.h"
#include "cmd/kernel/inputs.h"
#include "cmd/kernel/report.h"
#include "cmd/table.h"
#include "kernel/disassemble.h"
#include "kernel/gates.h"
#include "kernel/listing.h"

#include <malloc.h>

/* A page of up to so many kernels has their loops, code and differences without being asked. */
#define MOST_KERNELS_IN_FULL 100u

static const char *const order_names[] = {
    [CK_ORDER_NAME] = "name",           [CK_ORDER_TARGET] = "target",
    [CK_ORDER_VGPRS] = "vgprs",         [CK_ORDER_AGPRS] = "agprs",
    [CK_ORDER_SGPRS] = "sgprs",         [CK_ORDER_SPILLS] = "spills",
    [CK_ORDER_SCRATCH] = "scratch",     [CK_ORDER_LDS] = "lds",
    [CK_ORDER_OCCUPANCY] = "occupancy", NULL,
};

/* Of borrowed CkKernel: those whose instructions the view shows or, `for_loops`, whose loops. */
static GPtrArray *list_to_disassemble(const GArray *rows, CkKernelsView view, bool for_loops)
{
    GPtrArray *kernels = g_ptr_array_new();
    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        const bool is_wanted = for_loops
                                   ? view.with_loops
                                   : view.with_diffs && ck_row_change(row) == CK_KERNEL_CHANGED;
        if (row->now && (is_wanted || (!for_loops && view.with_assembly)))
            g_ptr_array_add(kernels, row->now);
        if (row->before && is_wanted)
            g_ptr_array_add(kernels, row->before);
    }
    return kernels;
}

static bool disassemble(CkContext *context, const GArray *rows, CkKernelsView view, GError **error)
{
    if (!view.with_loops && !view.with_assembly && !view.with_diffs)
        return true;
    g_autoptr(GPtrArray) compilers = ck_kernels_find_compilers(context);
    g_autoptr(GPtrArray) in_full = list_to_disassemble(rows, view, false);
    g_autoptr(GPtrArray) for_loops = list_to_disassemble(rows, view, true);
    return ck_kernels_disassemble(in_full, &(CkDisassemblyRequest){compilers, true, true}, error) &&
           ck_kernels_disassemble(for_loops, &(CkDisassemblyRequest){compilers}, error);
}

static void print(const CkContext *context, const GArray *rows, const CkKernelSet *set,
                  CkKernelsView view)
{
    if (ck_context_json(context)) {
        ck_json_print_kernels(
            rows, set,
            (CkKernelsJson){view.compared, view.with_loops, view.with_assembly, view.with_diffs});
        return;
    }
    view.width = ck_terminal_width(fileno(stdout));
    g_autoptr(CkReport) report = ck_kernels_report(rows, view);
    ck_report_print(report, stdout);
}

static bool save_page(CkContext *context, const GArray *rows, CkKernelsView view, GError **error)
{
    view.with_details = true;
    CkKernelsView full = view;
    full.with_loops = full.with_assembly = full.with_diffs = true;
    g_autoptr(GError) lack = NULL;
    if (rows->len > MOST_KERNELS_IN_FULL)
        ck_error_set(&lack, CK_ERROR_LIMIT,
                     "there are over %u kernels\nChoose some with --filter, or add --loops, --asm "
                     "or --diff.",
                     MOST_KERNELS_IN_FULL);
    else if (disassemble(context, rows, full, &lack))
        view = full;
    if (!ck_signals_check(error))
        return false;

    g_autoptr(CkReport) page = ck_kernels_report(rows, view);
    page->title = g_strdup("Kernel resources");
    if (lack && !view.with_assembly)
        ck_report_text(page, CK_TONE_FAINT, "The instructions are left out: %s",
                       g_strdelimit(lack->message, "\n", ' '));
    return ck_report_save(page, ck_report_write_html, ck_args_value(context->args, "html"), error);
}

static bool is_gated(const CkArgs *args)
{
    return ck_args_has(args, "fail-on-spill") || ck_args_has(args, "fail-on-change");
}

/* GPU code that cannot be read must never pass for "no kernels". */
static bool check_readable(const CkArgs *args, const CkKernelSet *set, GError **error)
{
    if (set->kernels->len == 0 && set->unread->len > 0)
        return ck_fail_status(error, is_gated(args) ? CK_STATUS_CHECK_FAILED : CK_STATUS_FAILED,
                              "%s", (const char *)set->unread->pdata[0]);
    ck_warn_each(set->unread);
    return true;
}

static bool check_gates(const CkArgs *args, const CkKernelInputs *inputs, const GArray *rows,
                        GError **error)
{
    const bool gpu_is_named = ck_args_has(args, "gpu");
    if (ck_args_has(args, "fail-on-spill") && !ck_gate_check_spills(rows, error))
        return false;
    if (ck_args_has(args, "fail-on-change") &&
        (!ck_gate_check_unchanged(rows, error) ||
         !ck_gate_check_read(inputs->before, gpu_is_named, error)))
        return false;
    return !is_gated(args) || ck_gate_check_read(inputs->now, gpu_is_named, error);
}

static bool check_options(const CkArgs *args, GError **error)
{
    static const char *const comparing[] = {"diff", "fail-on-change"};
    for (size_t i = 0; i < G_N_ELEMENTS(comparing); i++)
        if (ck_args_has(args, comparing[i]) && !ck_args_has(args, "baseline"))
            return ck_fail(error, CK_ERROR_USAGE, "--%s needs --baseline, such as --baseline HEAD",
                           comparing[i]);
    return ck_report_check_path(ck_args_value(args, "html"), ck_report_is_html, error);
}

static bool check_baseline(const CkArgs *args, const CkKernelSet *baseline, GError **error)
{
    const CkKernel *first = baseline->kernels->len ? baseline->kernels->pdata[0] : NULL;
    if (ck_args_has(args, "diff") && first && !first->container)
        return ck_fail(error, CK_ERROR_FAILED,
                       "--diff needs the baseline's code, and %s has only its figures\n"
                       "Give a built file or a git ref as --baseline.",
                       ck_args_value(args, "baseline"));
    return check_readable(args, baseline, error);
}

static bool report(CkContext *context, const CkKernelInputs *inputs, CkKernelOrder order,
                   GError **error)
{
    const CkArgs *args = context->args;
    const GPtrArray *kernels = inputs->now->kernels;
    const GPtrArray *baseline = inputs->before ? inputs->before->kernels : NULL;
    ck_kernels_name(kernels, baseline);
    g_autoptr(GArray) rows = ck_kernels_pair(kernels, baseline);
    if (!ck_listing_choose(rows, kernels, ck_args_value(args, "gpu"), ck_args_value(args, "filter"),
                           error))
        return false;
    ck_listing_sort(rows, order);

    const CkKernelsView view = {.compared = baseline != NULL,
                                .full_names = ck_args_has(args, "full-names"),
                                .with_loops = ck_args_has(args, "loops"),
                                .with_assembly = ck_args_has(args, "asm"),
                                .with_diffs = ck_args_has(args, "diff")};
    if (!disassemble(context, rows, view, error))
        return false;
    print(context, rows, inputs->now, view);
    if (ck_args_has(args, "html") && !save_page(context, rows, view, error))
        return false;
    return check_gates(args, inputs, rows, error);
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
    g_auto(CkKernelInputs) inputs = {0};
    if (!ck_args_choice(args, "sort", &order, error) || !check_options(args, error) ||
        !ck_kernels_read_inputs(context, &inputs, error))
        return false;
    if (ck_dry_run())
        return true;
    return check_readable(args, inputs.now, error) &&
           (!inputs.before || check_baseline(args, inputs.before, error)) &&
           report(context, &inputs, (CkKernelOrder)order, error);
}

static const CkOption options[] = {
    {"filter", "PATTERN", .help = "Only kernels whose name holds this text or regular expression"},
    {"gpu", "GPU", .help = "Only kernels built for this GPU, such as gfx942 or sm_90"},
    {"sort", "KEY",
     .help = "By name, target, vgprs, agprs, sgprs, spills, scratch, lds or occupancy",
     .choices = order_names},
    {"baseline", "REF|FILE", "Show what changed since a git ref, a built file or saved --json",
     .completes = CK_COMPLETE_REFS},
    {"loops", .help = "Count the instructions in each kernel's hot loop, by kind"},
    {"asm", .help = "Show the disassembly"},
    {"diff", .help = "Show how the disassembly differs from the baseline's"},
    {"fail-on-spill", .help = "Exit with status 2 unless no kernel spills registers"},
    {"fail-on-change", .help = "Exit with status 2 unless all code is the same as the baseline's"},
    {"full-names", .help = "Show whole signatures in place of short names"},
    {"html", "FILE", "Also write the report as a web page", .completes = CK_COMPLETE_FILES,
     .is_result = true},
    CK_BUILD_DIR_OPTION,
    CK_PRESET_OPTION,
    CK_NINJA_OPTIONS,
    {0},
};

const CkCommand ck_cmd_kernels = {
    .name = "kernels",
    .operands = "FILE|TARGET...",
    .summary = "Show kernels' registers and code, and what changed",
    .details = "Reads AMD and NVIDIA code in objects, archives, libraries, programs, code objects\n"
               "and cubins. It needs no GPU. A target or a source file is built first.\n"
               "\n"
               "Examples:\n"
               "  ck kernels example_gemm_xdl_fp16 --sort vgprs\n"
               "  ck kernels example_gemm_xdl_fp16 --baseline HEAD --loops --diff\n"
               "  ck kernels build/lib/libgemm.a --filter 'gemm<.*256' --asm\n"
               "  ck kernels gemm --baseline main --fail-on-change",
    .options = options,
    .flags = CK_TAKES_JSON | CK_TAKES_DRY_RUN | CK_RUNS_IN_TREE,
    .completes = CK_COMPLETE_TARGETS,
    .run = run,
    .needs_tree = ck_kernels_need_tree,
};
