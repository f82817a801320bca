#include "profile/read/export.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/proc.h"

#include <fcntl.h>
#include <unistd.h>

static CkProc *export_command(CkProfileKind kind, const char *program, const char *report,
                              const char *output)
{
    if (kind == CK_KIND_NSYS_REPORT)
        return ck_proc_new(program, "export", "--type", "sqlite", "--output", output, report, NULL);
    return ck_proc_new(program, "--import", report, "--csv", "--page", "raw", "--print-units",
                       "base", NULL);
}

static bool fail_without_exporter(const CkTraceFile *file, GError **error)
{
    const bool is_nsys = file->kind == CK_KIND_NSYS_REPORT;
    const char *program = is_nsys ? "nsys" : "ncu";
    g_autofree char *stem = ck_profile_file_stem(file->name);
    g_autofree char *output = g_strconcat(stem, is_nsys ? ".sqlite" : ".csv", NULL);
    g_autofree char *quoted = ck_shell_quote(output);
    g_autoptr(CkProc) proc = export_command(file->kind, program, file->name, output);
    g_autofree char *command = ck_proc_to_shell(proc);
    return ck_fail(error, CK_ERROR_NOT_FOUND,
                   "%s is a report that only %s can export, and that is not installed\n"
                   "Run this where it is, and name the result:\n  %s%s%s",
                   file->name, program, command, is_nsys ? "" : " > ", is_nsys ? "" : quoted);
}

static bool run_exporter(const CkTraceFile *file, const char *program, const char *output,
                         GError **error)
{
    g_autofree char *report = g_canonicalize_filename(file->path, NULL);
    g_autoptr(CkProc) proc = export_command(file->kind, program, report, output);
    /* ncu spells numbers as the locale does. */
    ck_proc_setenv(proc, "LC_ALL", "C");
    if (file->kind == CK_KIND_NSYS_REPORT)
        return ck_proc_run_quietly(proc, error);
    g_auto(CkFd) csv = open(output, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (csv < 0)
        return ck_fail_errno(error, "cannot create %s", output);
    proc->fds[STDOUT_FILENO] = csv;
    if (ck_proc_run(proc, error))
        return true;
    /* It prints its errors there too. */
    g_autofree char *said = ck_file_read_tail(output, 1, NULL);
    if (said && g_str_has_prefix(said, "=="))
        ck_error_hint(error, "%s", g_strchomp(said));
    return false;
}

bool ck_trace_file_export(CkTraceFile *file, const CkExporters *exporters, GError **error)
{
    const bool is_nsys = file->kind == CK_KIND_NSYS_REPORT;
    if (!is_nsys && file->kind != CK_KIND_NCU_REPORT)
        return true;
    const char *program = is_nsys ? exporters->nsys : exporters->ncu;
    if (!program)
        return fail_without_exporter(file, error);
    if (!(file->temporary = g_dir_make_tmp("ck-export-XXXXXX", error)))
        return false;
    g_autofree char *output =
        g_build_filename(file->temporary, is_nsys ? "export.sqlite" : "export.csv", NULL);
    if (!run_exporter(file, program, output, error)) {
        g_prefix_error(error, "cannot export %s: ", file->name);
        return false;
    }
    if (!ck_is_file(output))
        return ck_fail(error, CK_ERROR_FAILED, "%s made no export of %s", program, file->name);
    g_free(file->path);
    file->path = g_steal_pointer(&output);
    file->kind = is_nsys ? CK_KIND_DATABASE : CK_KIND_NCU_CSV;
    return true;
}
