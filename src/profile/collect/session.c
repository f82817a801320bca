#include "profile/collect/session.h"

#include "base/dry_run.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/message.h"
#include "base/prefix.h"
#include "base/signals.h"
#include "base/text.h"
#include "host/gpu_keeper.h"
#include "profile/metrics/blocks.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LINES_QUOTED = 15,
};

/* The files of a running profiler, as far as they have been shown. */
typedef struct {
    const CkProfileStep *step;
    const CkCollectionView *view;
    gint64 started;
    CkFd log;
    GString *line; /* of the log, not yet ended */
    guint marks;
    CkFd output; /* of the program; -1 unless it is relayed */
    off_t output_shown;
} Follower;

static void clear_follower(Follower *follower)
{
    ck_fd_close(&follower->log);
    ck_fd_close(&follower->output);
    g_string_free(follower->line, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Follower, clear_follower)

static void count_marks(Follower *follower)
{
    GString *line = follower->line;
    while (ck_fd_read_some(follower->log, line) > 0) {
        const char *start = line->str;
        for (const char *end; (end = strchr(start, '\n')); start = end + 1)
            follower->marks += g_strstr_len(start, end - start, follower->step->marker) != NULL;
        g_string_erase(line, 0, start - line->str);
    }
}

static void relay_output(Follower *follower)
{
    char bytes[BUFSIZ];
    ssize_t length = 0;
    while ((length = pread(follower->output, bytes, sizeof bytes, follower->output_shown)) > 0) {
        follower->view->show_output(bytes, (size_t)length);
        follower->output_shown += length;
    }
}

static void follow(void *data)
{
    Follower *follower = data;
    const CkProfileStep *step = follower->step;
    relay_output(follower);
    count_marks(follower);
    g_autofree char *text =
        follower->marks ? g_strdup_printf("%s: %s %u", step->title, step->unit, follower->marks)
                        : g_strdup(step->title);
    follower->view->show_progress(text, (double)(g_get_monotonic_time() - follower->started) /
                                            G_TIME_SPAN_SECOND);
}

static bool run_in_view(CkProfileSession *session, const CkProfileStep *step, const char *log,
                        CkProc *proc, GError **error)
{
    g_auto(Follower) follower = {
        .step = step,
        .view = session->collection->view,
        .started = g_get_monotonic_time(),
        .log = open(log, O_RDONLY | O_CLOEXEC),
        .line = g_string_new(NULL),
        .output = step->logs_itself ? memfd_create("output", MFD_CLOEXEC) : -1,
    };
    for (int fd = STDOUT_FILENO; follower.output >= 0 && fd <= STDERR_FILENO; fd++)
        if (ck_is_terminal(proc->fds[fd] == CK_PROC_INHERIT ? fd : proc->fds[fd]))
            proc->fds[fd] = follower.output;
    const bool done = ck_gpu_keeper_run_with(session->gpus.leases, proc, follow, &follower, error);
    relay_output(&follower);
    follower.view->show_progress(NULL, 0);
    return done;
}

static bool take_gpus(CkProfileSession *session, GError **error)
{
    const CkCollection *collection = session->collection;
    if (session->gpus.leases)
        return true;
    if (collection->launcher->len > 0) {
        session->gpus.leases = g_ptr_array_new();
        return true;
    }
    g_autofree char *purpose = g_strconcat("rocprof run ", collection->name, NULL);
    const CkGpuRequest request = {purpose, collection->gpu_wait_seconds};
    return ck_profile_gpus_take(session->profiler->vendor, collection->all_gpus, &request,
                                &session->gpus, error);
}

static void explain_failure(const CkProfiler *profiler, const char *log, GError **error)
{
    g_autofree char *tail = ck_file_read_tail(log, LINES_QUOTED, NULL);
    if (tail && *g_strchomp(tail))
        ck_error_hint(error, "The profiler's last lines:\n%s", tail);
    if (!profiler->python && ck_profiler_needs_packages(profiler))
        ck_error_hint(error, "If it lacks Python packages, run 'ck rocprof setup'.");
}

bool ck_profile_session_run(CkProfileSession *session, const CkProfileStep *step, CkProc *proc,
                            GError **error)
{
    const CkCollection *collection = session->collection;
    if (!take_gpus(session, error))
        return false;
    ck_proc_put_in_front(proc, collection->launcher);
    for (guint i = 0; i < collection->environment->len; i++)
        g_ptr_array_add(proc->env, g_strdup(collection->environment->pdata[i]));
    if (session->gpus.pinned)
        ck_gpu_pin(session->gpus.pinned, proc);
    if (ck_dry_run())
        return ck_proc_run(proc, error);

    /* rocprof-compute refuses a folder that is not empty, so a log moves in afterwards. */
    g_autofree char *place = g_build_filename(session->dir, step->log, NULL);
    g_autofree char *path =
        step->logs_itself ? g_strdup(place) : g_strconcat(session->dir, ".log", NULL);
    g_auto(CkFd) log = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0)
        return ck_fail_errno(error, "cannot create %s", path);
    if (!step->logs_itself)
        proc->fds[STDOUT_FILENO] = proc->fds[STDERR_FILENO] = log;
    else if (collection->output_to_stderr)
        proc->fds[STDOUT_FILENO] = STDERR_FILENO;
    const bool done = collection->view ? run_in_view(session, step, path, proc, error)
                                       : ck_gpu_keeper_run(session->gpus.leases, proc, error);
    if (!done && !ck_signals_caught())
        explain_failure(session->profiler, path, error);
    if (rename(path, place) != 0)
        unlink(path);
    return done;
}

CkGpuSharing ck_profile_session_sharing(const CkProfileSession *session)
{
    return session->gpus.leases ? ck_gpu_keeper_sharing(session->gpus.leases)
                                : CK_GPU_SHARING_UNKNOWN;
}

void ck_profile_session_clear(CkProfileSession *session)
{
    ck_profile_gpus_release(&session->gpus);
}

bool ck_collection_limits_blocks(const CkCollection *collection)
{
    return collection->blocks->len > 0 && !ck_blocks_name(collection->blocks, CK_BLOCK_ANY);
}

char *ck_collection_kernel_regex(const CkCollection *collection)
{
    g_autofree char *names = ck_strings_join(collection->kernels, "\n");
    g_autofree char *escaped = g_regex_escape_string(names, -1);
    GString *regex = g_string_new(escaped);
    g_string_replace(regex, "\\*", ".*", 0);
    g_string_replace(regex, "\\?", ".", 0);
    g_string_replace(regex, "\n", "|", 0);
    return g_string_free(regex, FALSE);
}
