#include "profile/collect/collect.h"

#include "base/dry_run.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/text.h"
#include "host/gpu_keeper.h"
#include "profile/collect/gpus.h"
#include "profile/metrics/builtin.h"
#include "profile/read/ncu_csv.h"
#include "profile/read/workload.h"

#include <unistd.h>

static bool limits_blocks(const CkCollection *collection)
{
    return collection->blocks->len > 0 && !ck_blocks_name(collection->blocks, CK_BLOCK_ANY);
}

static bool run_profiler(CkProc *proc, const CkProfiler *profiler, const CkCollection *collection,
                         CkGpuSharing *sharing, GError **error)
{
    g_autofree char *purpose = g_strconcat("rocprof run ", collection->name, NULL);
    const CkGpuRequest request = {purpose, collection->gpu_wait_seconds};
    g_auto(CkProfileGpus) gpus = {0};
    if (!ck_profile_gpus_take(profiler->vendor, collection->all_gpus, &request, &gpus, error))
        return false;
    if (gpus.pinned)
        ck_gpu_pin(gpus.pinned, proc);
    if (collection->output_to_stderr)
        proc->fds[STDOUT_FILENO] = STDERR_FILENO;
    if (!ck_gpu_keeper_run(gpus.leases, proc, error)) {
        if (!ck_signals_caught() && !profiler->python && ck_profiler_needs_packages(profiler))
            ck_error_hint(error, "If it lacks Python packages, run 'ck rocprof setup'.");
        return false;
    }
    *sharing = ck_gpu_keeper_sharing(gpus.leases);
    return true;
}

static bool needs_quotes(const char *argument)
{
    g_autofree char *quoted = ck_shell_quote(argument);
    return !g_str_equal(quoted, argument);
}

/* rocprof-compute joins the command's arguments with spaces and splits them again, in ways that
 * vary with its version. Arguments that would not survive are handed over in a script, set in
 * `*script`. */
static bool add_command(CkProc *proc, const GPtrArray *command, char **script, GError **error)
{
    bool fragile = false;
    for (guint i = 0; i < command->len; i++)
        fragile |= needs_quotes(command->pdata[i]);
    if (fragile && ck_dry_run())
        ck_note("The command needs quotes, so the profiler would be given it in a script");
    if (!fragile || ck_dry_run()) {
        ck_proc_add_all(proc, command);
        return true;
    }
    g_autofree char *path = g_build_filename(
        needs_quotes(g_get_tmp_dir()) ? "/tmp" : g_get_tmp_dir(), "ck-command-XXXXXX", NULL);
    g_auto(CkFd) fd = g_mkstemp(path);
    if (fd < 0)
        return ck_fail_errno(error, "cannot create %s", path);
    *script = g_steal_pointer(&path);
    ck_proc_add(proc, "/bin/sh", *script, NULL);
    g_autofree char *line = ck_shell_join(command);
    g_autofree char *text = g_strconcat("exec ", line, "\n", NULL);
    return ck_fd_write(fd, text, strlen(text)) || ck_fail_errno(error, "cannot write %s", *script);
}

static void add_blocks(CkProc *proc, const CkProfiler *profiler, const CkCollection *collection)
{
    if (!limits_blocks(collection))
        return;
    if (!ck_profiler_is_at_least(profiler, 3, 2)) {
        ck_warn("rocprof-compute %s cannot collect by report block, so it collects everything",
                profiler->version);
        return;
    }
    ck_proc_add(proc, "--block", NULL);
    for (guint i = 0; i < collection->blocks->len; i++)
        g_ptr_array_add(proc->argv,
                        ck_metric_id_text(g_array_index(collection->blocks, CkMetricId, i)));
}

static bool collect_amd(const CkProfiler *profiler, const CkCollection *collection, const char *dir,
                        CkGpuSharing *sharing, GError **error)
{
    g_autoptr(CkProc) proc = ck_profiler_command(profiler);
    ck_proc_add(proc, "profile", NULL);
    if (!collection->roofline)
        ck_proc_add(proc, "--no-roof", NULL);
    add_blocks(proc, profiler, collection);
    ck_proc_add_all(proc, collection->extra);
    ck_proc_add(proc, ck_profiler_is_at_least(profiler, 3, 7) ? "--output-directory" : "--path",
                dir, "--name", collection->name, "--", NULL);
    g_autofree char *script = NULL;
    const bool done = add_command(proc, collection->command, &script, error) &&
                      run_profiler(proc, profiler, collection, sharing, error);
    if (script)
        unlink(script);
    return done;
}

/* What ck's own formulas for these blocks read, with commas between. */
static char *ncu_metrics(const CkCollection *collection, GError **error)
{
    const CkMetricId all = {CK_BLOCK_ANY, CK_BLOCK_ANY, CK_BLOCK_ANY};
    g_autoptr(GArray) blocks = g_array_copy(collection->blocks);
    if (blocks->len == 0)
        g_array_append_val(blocks, all);
    g_autoptr(GHashTable) system = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) warnings = ck_strings_new();
    g_autoptr(CkMetrics) metrics = ck_metrics_new(blocks, system, CK_PER_KERNEL, warnings);
    ck_builtin_load(CK_VENDOR_NVIDIA, NULL, metrics);
    if (!ck_builtin_check_nvidia(metrics, error))
        return NULL;
    g_autoptr(GHashTable) wanted = ck_counter_names_new();
    g_hash_table_add(wanted, g_strdup(CK_NCU_DURATION));
    ck_metrics_list_counters(metrics, wanted);
    g_autoptr(GPtrArray) names = ck_strings_of_keys(wanted);
    return ck_strings_join(names, ",");
}

static bool export_csv(const CkProfiler *profiler, const char *report, const char *dir,
                       GError **error)
{
    g_autofree char *path = g_build_filename(dir, CK_PROFILE_NCU_CSV, NULL);
    g_autoptr(CkAtomicFile) csv = ck_dry_run() ? NULL : ck_atomic_file_open(path, error);
    g_autoptr(CkProc) proc = ck_profiler_command(profiler);
    ck_proc_add(proc, "--import", report, "--csv", "--page", "raw", "--print-units", "base", NULL);
    /* ncu spells numbers as the locale does. */
    ck_proc_setenv(proc, "LC_ALL", "C");
    if (!csv)
        return ck_dry_run() && ck_proc_run(proc, error);
    proc->fds[STDOUT_FILENO] = fileno(csv->stream);
    return ck_proc_run(proc, error) && ck_atomic_file_commit(csv, error);
}

static bool collect_nvidia(const CkProfiler *profiler, const CkCollection *collection,
                           const char *dir, CkGpuSharing *sharing, GError **error)
{
    g_autofree char *metrics = ncu_metrics(collection, error);
    if (!metrics)
        return false;
    g_autofree char *report = g_build_filename(dir, "report.ncu-rep", NULL);
    g_autoptr(GString) escaped = g_string_new(report);
    g_string_replace(escaped, "%", "%%", 0); /* ncu expands macros such as %p */
    g_autoptr(CkProc) proc = ck_profiler_command(profiler);
    ck_proc_add(proc, "--clock-control", "none", "--target-processes", "all", "--metrics", metrics,
                "--export", escaped->str, NULL);
    if (collection->roofline)
        ck_proc_add(proc, "--section", "SpeedOfLight_RooflineChart", NULL);
    ck_proc_add_all(proc, collection->extra);
    ck_proc_add_all(proc, collection->command);
    if (!run_profiler(proc, profiler, collection, sharing, error))
        return false;
    if (!ck_dry_run() && !ck_is_file(report))
        return ck_fail(error, CK_ERROR_FAILED, "ncu profiled no kernel of %s",
                       (const char *)collection->command->pdata[0]);
    return export_csv(profiler, report, dir, error);
}

bool ck_collect(const CkProfiler *profiler, const CkCollection *collection, const char *dir,
                CkGpuSharing *sharing, GError **error)
{
    return profiler->vendor == CK_VENDOR_AMD
               ? collect_amd(profiler, collection, dir, sharing, error)
               : collect_nvidia(profiler, collection, dir, sharing, error);
}

char *ck_collect_find_program(const char *name, GError **error)
{
    if (!ck_is_file(name)) {
        char *path = strchr(name, '/') ? NULL : g_find_program_in_path(name);
        if (!path)
            ck_error_set(error, CK_ERROR_NOT_FOUND, "there is no program %s to profile", name);
        return path;
    }
    if (access(name, X_OK) == 0)
        return strchr(name, '/') && *name != '-' ? g_strdup(name) : g_strconcat("./", name, NULL);
    ck_error_set_errno(error, "cannot run %s", name);
    return NULL;
}
