#include "kernel/gates.h"

#include "base/text.h"

bool ck_gate_check_read(const CkKernelSet *set, bool gpu_is_named, GError **error)
{
    if (set->unread->len == 0 || (gpu_is_named && !set->has_gaps))
        return true;
    return ck_fail_status(error, CK_STATUS_CHECK_FAILED, "not all GPU code could be checked: %s%s",
                          (const char *)set->unread->pdata[0],
                          set->has_gaps ? "" : "\nName a GPU with --gpu to check only its code.");
}

typedef bool (*RowTest)(const CkKernelRow *row);

/* Fails on the rows that pass `is_bad`, with "KERNEL on GPU WHAT". */
static bool check_none(const GArray *rows, RowTest is_bad, const char *what, GError **error)
{
    const CkKernel *first = NULL;
    guint count = 0;
    for (guint i = 0; i < rows->len; i++) {
        const CkKernelRow *row = &g_array_index(rows, CkKernelRow, i);
        if (is_bad(row) && count++ == 0)
            first = ck_row_kernel(row);
    }
    if (!first)
        return true;
    g_autofree char *others =
        count > 1 ? g_strdup_printf(", like %u other kernel%s", count - 1, ck_plural(count - 1))
                  : g_strdup("");
    return ck_fail_status(error, CK_STATUS_CHECK_FAILED, "%s %s on %s%s", first->name, what,
                          first->target, others);
}

static bool spills(const CkKernelRow *row)
{
    return row->now && ck_kernel_spills(row->now);
}

static bool may_spill(const CkKernelRow *row)
{
    return row->now && row->now->may_spill;
}

static bool has_any_built(const GArray *rows)
{
    for (guint i = 0; i < rows->len; i++)
        if (g_array_index(rows, CkKernelRow, i).now)
            return true;
    return false;
}

bool ck_gate_check_spills(const GArray *rows, GError **error)
{
    if (!has_any_built(rows))
        return ck_fail_status(
            error, CK_STATUS_CHECK_FAILED, "--fail-on-spill has nothing to check: %s",
            rows->len ? "the chosen kernels are only in the baseline" : "there are no kernels");
    if (!check_none(rows, spills, "spills registers", error))
        return false;
    if (check_none(rows, may_spill, "may spill registers", error))
        return true;
    ck_error_hint(error, "It or a function that it calls uses the stack or AGPRs, and the file\n"
                         "does not say whether for spills. "
                         "Look with --asm, or inline the function.");
    return false;
}

static bool is_changed(const CkKernelRow *row)
{
    return ck_row_change(row) == CK_KERNEL_CHANGED;
}

static bool is_added(const CkKernelRow *row)
{
    return !row->before;
}

static bool is_removed(const CkKernelRow *row)
{
    return !row->now;
}

static bool is_unknown(const CkKernelRow *row)
{
    return ck_row_change(row) == CK_KERNEL_UNKNOWN;
}

static bool is_unlinked(const CkKernelRow *row)
{
    return row->now && row->now->needs_other_file;
}

bool ck_gate_check_unchanged(const GArray *rows, GError **error)
{
    if (rows->len == 0)
        return ck_fail_status(error, CK_STATUS_CHECK_FAILED,
                              "--fail-on-change has nothing to check: there are no kernels");
    if (!check_none(rows, is_changed, "changed", error) ||
        !check_none(rows, is_added, "was added", error) ||
        !check_none(rows, is_removed, "was removed", error))
        return false;
    if (!check_none(rows, is_unlinked, "may use a function or variable of another file", error)) {
        ck_error_hint(error, "Name the program or shared library that both are linked into.");
        return false;
    }
    if (check_none(rows, is_unknown, "has no hash of its code to compare", error))
        return true;
    ck_error_hint(error,
                  "Save the baseline again with this ck, or give the built file or a git ref.");
    return false;
}
