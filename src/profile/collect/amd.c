/* Drives rocprof-compute. */
#include "profile/collect/session.h"

#include "base/dry_run.h"
#include "base/fd.h"
#include "base/message.h"
#include "profile/metrics/blocks.h"

#include <unistd.h>

enum {
    LONGEST_NAME = 35,
};

static bool needs_quotes(const char *argument)
{
    g_autofree char *quoted = ck_shell_quote(argument);
    return !g_str_equal(quoted, argument);
}

/* A launcher may start the profiler on another machine, which has a /tmp of its own. */
static const char *script_folder(const CkProfileSession *session, const char *beside_run)
{
    if (session->collection->launcher->len > 0 && !needs_quotes(beside_run))
        return beside_run;
    return needs_quotes(g_get_tmp_dir()) ? "/tmp" : g_get_tmp_dir();
}

/* rocprof-compute joins the command's arguments with spaces and splits them again, in ways that
 * vary with its version. Arguments that would not survive are handed over in a script, set in
 * `*script`. */
static bool add_command(CkProc *proc, const CkProfileSession *session, char **script,
                        GError **error)
{
    const GPtrArray *command = session->collection->command;
    bool fragile = false;
    for (guint i = 0; i < command->len; i++)
        fragile |= needs_quotes(command->pdata[i]);
    if (fragile && ck_dry_run())
        ck_note("The command needs quotes, so the profiler would be given it in a script");
    if (!fragile || ck_dry_run()) {
        ck_proc_add_all(proc, command);
        return true;
    }
    g_autofree char *beside_run = g_path_get_dirname(session->dir);
    g_autofree char *path =
        g_build_filename(script_folder(session, beside_run), "ck-command-XXXXXX", NULL);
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
    if (!ck_collection_limits_blocks(collection))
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
    /* Among named blocks, the roofline is measured only if it is one of them. */
    if (collection->roofline && ck_profiler_is_at_least(profiler, 3, 3) &&
        !ck_blocks_name(collection->blocks, CK_BLOCK_ROOFLINE))
        ck_proc_addf(proc, "%d", CK_BLOCK_ROOFLINE);
}

/* Before 3.2 it drives rocprof v1, which looks for parts of names, and counts launches across all
 * kernels. */
static bool add_filters(CkProc *proc, const CkProfiler *profiler, const CkCollection *collection,
                        GError **error)
{
    const bool drives_v3 = ck_profiler_is_at_least(profiler, 3, 2);
    if (collection->kernels->len > 0) {
        ck_proc_add(proc, "--kernel", NULL);
        if (drives_v3)
            g_ptr_array_add(proc->argv, ck_collection_kernel_regex(collection));
        else
            ck_proc_add_all(proc, collection->kernels);
    }
    if (collection->launches == 0)
        return true;
    if (!drives_v3)
        return ck_fail(error, CK_ERROR_USAGE,
                       "--launches needs rocprof-compute 3.2 or later, and this is %s",
                       profiler->version);
    ck_proc_add(
        proc, ck_profiler_is_at_least(profiler, 3, 10) ? "--kernel-iteration-range" : "--dispatch",
        NULL);
    ck_proc_addf(proc, "%d:%u", ck_profiler_is_at_least(profiler, 3, 5) ? 1 : 0,
                 collection->launches);
    return true;
}

bool ck_collect_amd(CkProfileSession *session, GError **error)
{
    static const CkProfileStep step = {"Collecting counters", CK_PROFILER_LOG, "Current input file",
                                       .unit = "pass"};
    const CkProfiler *profiler = session->profiler;
    const CkCollection *collection = session->collection;
    g_autoptr(CkProc) proc = ck_profiler_command(profiler);
    ck_proc_add(proc, "profile", NULL);
    if (!collection->roofline)
        ck_proc_add(proc, "--no-roof", NULL);
    add_blocks(proc, profiler, collection);
    if (!add_filters(proc, profiler, collection, error))
        return false;
    ck_proc_add_all(proc, collection->extra);
    /* Older versions refuse a long name, and one with a dash. */
    g_autofree char *name = g_strdelimit(g_strndup(collection->name, LONGEST_NAME), "-", '_');
    ck_proc_add(proc, ck_profiler_is_at_least(profiler, 3, 7) ? "--output-directory" : "--path",
                session->dir, "--name", name, "--", NULL);
    g_autofree char *script = NULL;
    const bool done = add_command(proc, session, &script, error) &&
                      ck_profile_session_run(session, &step, proc, error);
    if (script)
        unlink(script);
    return done;
}
