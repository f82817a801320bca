#include "cli/json/kernel.h"

#include "kernel/baseline.h"
#include "kernel/diff.h"
#include "kernel/occupancy.h"
#include "names/difference.h"
#include "names/kernel_name.h"

static const char *const changes[] = {[CK_KERNEL_SAME] = "same",
                                      [CK_KERNEL_CHANGED] = "changed",
                                      [CK_KERNEL_ADDED] = "added",
                                      [CK_KERNEL_REMOVED] = "removed",
                                      [CK_KERNEL_UNKNOWN] = "unknown"};

static void add_waves(CkJson *object, const char *key, unsigned waves)
{
    if (waves)
        ck_json_add_int(object, key, waves);
    else
        ck_json_add_string(object, key, NULL);
}

static void add_loop(CkJson *object, const CkLoop *loop)
{
    if (loop->instructions == 0) {
        ck_json_add_string(object, "loop", NULL);
        return;
    }
    CkJson *counts = ck_json_add_object(object, "loop");
    ck_json_add_int(counts, "instructions", loop->instructions);
    for (size_t kind = 0; kind < CK_INSTRUCTION_OTHER; kind++)
        ck_json_add_int(counts, ck_instruction_kind_keys[kind], loop->counts[kind]);
}

static void add_lines(CkJson *object, const char *key, const GArray *lines)
{
    CkJson *array = ck_json_add_array(object, key);
    for (guint i = 0; lines && i < lines->len; i++)
        ck_json_add_string(array, NULL, g_array_index(lines, CkLine, i).text);
}

static void add_costs(CkJson *object, const CkKernel *kernel, CkKernelsJson parts)
{
    for (size_t figure = 0; figure < CK_KERNEL_FIGURE_COUNT; figure++)
        ck_json_add_int(object, ck_kernel_figure_keys[figure], kernel->figures[figure]);
    ck_json_add_bool(object, "dynamic_stack", kernel->dynamic_stack);
    add_waves(object, "occupancy", kernel->occupancy.waves);
    add_waves(object, "max_occupancy", kernel->occupancy.max_waves);
    ck_json_add_string(object, "limited_by", ck_occupancy_limit_name(kernel->occupancy.limit));
    ck_json_add_string(object, "code_hash", *kernel->code_hash ? kernel->code_hash : NULL);
    if (*kernel->code_hash)
        ck_json_add_int(object, "code_bytes", (int64_t)kernel->code_bytes);
    else
        ck_json_add_string(object, "code_bytes", NULL);
    if (parts.with_loops && kernel->loop_is_known)
        add_loop(object, &kernel->loop);
}

static CkJson *add_kernel(CkJson *array, const CkKernel *kernel, CkKernelsJson parts)
{
    CkJson *object = ck_json_add_object(array, NULL);
    g_autofree char *full_name = ck_name_full(kernel->symbol);
    ck_json_add_string(object, "name", kernel->name);
    ck_json_add_string(object, "full_name", full_name);
    ck_json_add_string(object, "symbol", kernel->symbol);
    ck_json_add_string(object, "target", kernel->target);
    ck_json_add_string(object, "file", kernel->file);
    add_costs(object, kernel, parts);
    ck_json_add_bool(object, "may_spill", kernel->may_spill);
    if (parts.with_assembly && kernel->assembly) {
        g_autoptr(GArray) lines = ck_assembly_lines(kernel->assembly);
        add_lines(object, "asm", lines);
    }
    return object;
}

static void add_comparison(CkJson *object, const CkKernelRow *row, CkKernelsJson parts)
{
    CkJson *baseline = ck_json_add_object(object, "baseline");
    ck_json_add_string(baseline, "symbol", row->before->symbol);
    add_costs(baseline, row->before, parts);
    g_autofree char *arguments = ck_name_difference(row->before->symbol, row->now->symbol);
    ck_json_add_string(object, "changed_arguments", arguments);
    if (!parts.with_diffs)
        return;
    const bool has_both = row->before->assembly && row->now->assembly;
    g_autoptr(GArray) lines =
        has_both ? ck_assembly_diff(row->before->assembly, row->now->assembly) : NULL;
    add_lines(object, "diff", lines);
}

void ck_json_print_kernels(const GArray *rows, const CkKernelSet *set, CkKernelsJson parts)
{
    g_autoptr(CkJson) json = ck_json_new_stored(CK_KERNELS_FORMAT);
    CkJson *kernels = ck_json_add_array(json, "kernels");
    CkJson *removed = parts.compared ? ck_json_add_array(json, "removed") : NULL;
    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        CkJson *object = add_kernel(row->now ? kernels : removed, ck_row_kernel(row), parts);
        if (parts.compared)
            ck_json_add_string(object, "change", changes[ck_row_change(row)]);
        if (row->now && row->before)
            add_comparison(object, row, parts);
    }
    ck_json_add_strings(json, "unread", set->unread);
    ck_json_add_bool(json, "incomplete", set->has_gaps);
    ck_json_print(json);
}

void ck_json_add_kernel_changes(CkJson *parent, const char *key, const GArray *rows)
{
    CkJson *array = ck_json_add_array(parent, key);
    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        CkJson *object = ck_json_add_object(array, NULL);
        ck_json_add_string(object, "name", ck_row_kernel(row)->name);
        ck_json_add_string(object, "symbol", ck_row_kernel(row)->symbol);
        ck_json_add_string(object, "target", ck_row_kernel(row)->target);
        ck_json_add_string(object, "change", changes[ck_row_change(row)]);
    }
}
