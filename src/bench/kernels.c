#include "bench/kernels.h"

#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "bench/origin.h"
#include "kernel/listing.h"
#include "kernel/scan.h"

void ck_kernel_changes_free(CkKernelChanges *changes)
{
    g_clear_pointer(&changes->rows, g_array_unref);
    g_clear_pointer(&changes->now, ck_kernel_set_free);
    g_clear_pointer(&changes->before, ck_kernel_set_free);
    g_free(changes);
}

/* A library is also known by the links to it. */
static void add_if_compiled(GPtrArray *files, const char *path)
{
    g_autoptr(GBytes) contents = ck_is_file(path) ? ck_scan_load(path, NULL) : NULL;
    g_autofree char *real = ck_path_resolve(path, NULL);
    if (contents && ck_scan_recognises(contents))
        ck_strings_add_once(files, real);
}

static CkKernelSet *read_side(const CkTree *tree, const CkProc *command, const GPtrArray *outputs,
                              GError **error)
{
    const char *program = command->argv->pdata[0];
    g_autoptr(GPtrArray) files = ck_strings_new();
    add_if_compiled(files, program);
    g_autoptr(GPtrArray) libraries = ck_origin_libraries(tree, program);
    for (guint i = 0; i < libraries->len; i++)
        add_if_compiled(files, libraries->pdata[i]);
    for (guint i = 1; i < command->argv->len; i++) {
        const char *argument = command->argv->pdata[i];
        const char *equals = strchr(argument, '=');
        g_autofree char *path =
            ck_path_resolve(equals && !ck_is_file(argument) ? equals + 1 : argument, NULL);
        if (ck_path_below(path, tree->dir))
            add_if_compiled(files, path);
    }
    for (guint i = 0; i < outputs->len; i++) {
        g_autofree char *path = g_canonicalize_filename(outputs->pdata[i], tree->dir);
        add_if_compiled(files, path);
    }
    return ck_scan_files(files, error);
}

CkKernelChanges *ck_kernel_changes_read(const CkTree *tree, const CkProc *command,
                                        const CkTree *baseline_tree, const CkProc *baseline_command,
                                        const GPtrArray *outputs)
{
    g_autoptr(CkKernelChanges) changes = g_new0(CkKernelChanges, 1);
    g_autoptr(GError) error = NULL;
    if (!(changes->now = read_side(tree, command, outputs, &error)) ||
        !(changes->before = read_side(baseline_tree, baseline_command, outputs, &error))) {
        ck_warn("the kernels are not compared: %s", error->message);
        return NULL;
    }
    ck_kernels_name(changes->now->kernels, changes->before->kernels);
    changes->rows = ck_kernels_pair(changes->now->kernels, changes->before->kernels);
    changes->has_gaps = changes->now->has_gaps || changes->before->has_gaps;
    ck_listing_sort(changes->rows, CK_ORDER_NAME);
    return changes->rows->len > 0 || changes->has_gaps ? g_steal_pointer(&changes) : NULL;
}
