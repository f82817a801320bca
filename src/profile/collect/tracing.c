/* Drives rocprofv3 and Nsight Systems, which time the kernels in one run of the program. */
#include "base/dry_run.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "profile/collect/session.h"
#include "profile/read/trace_files.h"

#include <sys/stat.h>

/* CSV is the one format that every version writes, and it holds no environment. */
static void add_rocprofv3_arguments(CkProc *proc, const CkCollection *collection, const char *dir)
{
    ck_proc_add(proc, "--kernel-trace", "--output-format", "csv", "--output-directory", dir, NULL);
    ck_proc_add_all(proc, collection->extra);
    ck_proc_add(proc, "--", NULL);
}

/* Of the options that ck sets, two have a short form: their first letter. */
static bool is_given(const CkCollection *collection, const char *setting)
{
    const size_t length = strcspn(setting, "=");
    const bool has_letter =
        g_str_has_prefix(setting, "--trace=") || g_str_has_prefix(setting, "--sample=");
    for (guint i = 0; i < collection->extra->len; i++) {
        const char *argument = collection->extra->pdata[i];
        if (strcspn(argument, "=") == length && strncmp(argument, setting, length) == 0)
            return true;
        if (has_letter && strncmp(argument, setting + 1, 2) == 0)
            return true;
    }
    return false;
}

static void add_nsys_arguments(CkProc *proc, const CkProfileSession *session, const char *dir)
{
    static const char *const always[] = {"--trace=cuda", "--sample=none", "--cpuctxsw=none"};
    /* Left alone, nsys records a CUDA graph without its kernels, and the environment's tokens. */
    static const char *const if_known[] = {"--cuda-graph-trace=node", "--discard-environment=true"};
    g_autoptr(CkProc) ask = ck_profiler_command(session->profiler);
    ck_proc_add(ask, "profile", "--help", NULL);
    g_autofree char *help = ck_proc_capture(ask, NULL);
    ck_proc_add(proc, "profile", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
        if (!is_given(session->collection, always[i]))
            ck_proc_add(proc, always[i], NULL);
    for (size_t i = 0; help && i < G_N_ELEMENTS(if_known); i++) {
        g_autofree char *option = g_strndup(if_known[i], strcspn(if_known[i], "="));
        if (strstr(help, option) && !is_given(session->collection, option))
            ck_proc_add(proc, if_known[i], NULL);
    }
    g_autoptr(GString) escaped = g_string_new(dir);
    g_string_replace(escaped, "%", "%%", 0); /* nsys expands macros such as %p */
    ck_proc_add(proc, "--export=sqlite", NULL);
    ck_proc_addf(proc, "--output=%s/report", escaped->str);
    ck_proc_add_all(proc, session->collection->extra);
}

static bool check_output(const CkProfileSession *session, const char *dir, GError **error)
{
    const char *program = session->collection->command->pdata[0];
    if (ck_dir_has(dir, "report.qdstrm") && !ck_dir_has(dir, "report.sqlite"))
        return ck_fail(error, CK_ERROR_FAILED,
                       "%s recorded %s, but could not make a report of that\n"
                       "Put the nsys of a whole Nsight Systems first on PATH.",
                       session->profiler->path, program);
    g_autoptr(GPtrArray) warnings = ck_strings_new(); /* the report gives them */
    g_autoptr(GPtrArray) files = ck_trace_files_find(dir, warnings, error);
    return files && (files->len > 0 || ck_fail(error, CK_ERROR_FAILED, "%s traced no kernel of %s",
                                               session->profiler->path, program));
}

bool ck_collect_trace(CkProfileSession *session, GError **error)
{
    static const CkProfileStep step = {"Tracing", CK_PROFILER_LOG, "", "", .logs_itself = true};
    const bool is_amd = session->profiler->vendor == CK_VENDOR_AMD;
    g_autofree char *dir = g_build_filename(session->dir, CK_TRACE_FOLDER, NULL);
    g_autoptr(CkProc) proc = ck_profiler_command(session->profiler);
    if (is_amd)
        add_rocprofv3_arguments(proc, session->collection, dir);
    else
        add_nsys_arguments(proc, session, dir);
    const bool hides_environment =
        is_amd || ck_strings_contain(proc->argv, "--discard-environment=true");
    ck_proc_add_all(proc, session->collection->command);
    if (!ck_dry_run() && mkdir(dir, hides_environment ? 0777 : 0700) != 0)
        return ck_fail_errno(error, "cannot create %s", dir);
    return ck_profile_session_run(session, &step, proc, error) &&
           (ck_dry_run() || check_output(session, dir, error));
}
