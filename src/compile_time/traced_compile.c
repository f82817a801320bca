/* Clang runs one pass for each GPU and then one for the host. Left alone, version 15 drops the
 * device traces in $TMPDIR and version 19 writes none. But every pass obeys -Xclang -ftime-trace=
 * FILE, and with a pipe for FILE none overwrites another, so one compile yields them all. */
#include "compile_time/traced_compile.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/proc.h"
#include "sched/link.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    FIRST_CLANG_WITH_TRACE_PATH = 15
};

/* Inside a JSON string its quotes would be escaped, so this can only be the start of a trace. */
static const char trace_start[] = "{\"traceEvents\":";

typedef struct {
    const char *folder;
    int pipe;
    unsigned traces;
    CkFd file;
    int write_errno;
} Splitter;

static char *numbered_trace(const char *folder, unsigned number)
{
    return g_strdup_printf("%s/device-%u.json", folder, number);
}

static void start_trace(Splitter *splitter)
{
    g_autofree char *path = numbered_trace(splitter->folder, ++splitter->traces);
    ck_fd_close(&splitter->file);
    splitter->file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (splitter->file < 0)
        splitter->write_errno = errno;
}

static void write_out(Splitter *splitter, GString *pending, size_t length)
{
    if (splitter->file >= 0 && !ck_fd_write(splitter->file, pending->str, length))
        splitter->write_errno = errno;
    g_string_erase(pending, 0, (gssize)length);
}

/* Reads to the end even when it cannot write, or the compiler would wait for ever. */
static gpointer split_traces(gpointer data)
{
    Splitter *splitter = data;
    const size_t start_length = strlen(trace_start);
    g_autoptr(GString) pending = g_string_new(NULL);
    while (ck_fd_read_some(splitter->pipe, pending) > 0) {
        for (const char *start; (start = strstr(pending->str, trace_start));) {
            write_out(splitter, pending, (size_t)(start - pending->str));
            start_trace(splitter);
            write_out(splitter, pending, start_length);
        }
        write_out(splitter, pending, pending->len - MIN(pending->len, start_length));
    }
    write_out(splitter, pending, pending->len);
    ck_fd_close(&splitter->file);
    return NULL;
}

/* Each of these returns the path of the host's trace, or NULL. */

static char *run_with_pipe(CkProc *compiler, const char *folder, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        ck_error_set_errno(error, "cannot make a pipe");
        return NULL;
    }
    g_auto(CkFd) read_end = ends[0];
    /* By our path to it, as a wrapper such as hipcc need not pass descriptors on. */
    ck_proc_add(compiler, "-Xclang", NULL);
    ck_proc_addf(compiler, "-ftime-trace=/proc/%d/fd/%d", getpid(), ends[1]);

    Splitter splitter = {.folder = folder, .pipe = read_end, .file = -1};
    GThread *thread = g_thread_try_new("traces", split_traces, &splitter, error);
    const bool compiled = thread && ck_proc_start(compiler, error) && ck_proc_wait(compiler, NULL);
    close(ends[1]);
    if (thread)
        g_thread_join(thread);
    if (compiled && splitter.write_errno) {
        errno = splitter.write_errno;
        ck_error_set_errno(error, "cannot write the traces in %s", folder);
        return NULL;
    }
    return compiled ? numbered_trace(folder, splitter.traces) : NULL;
}

static char *run_old_clang(CkProc *compiler, const char *folder, const char *object, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    ck_proc_setenv(compiler, "TMPDIR", absolute);
    if (!ck_proc_start(compiler, error) || !ck_proc_wait(compiler, NULL))
        return NULL;
    const char *dot = strrchr(object, '.');
    return g_strdup_printf("%.*s.json", (int)(dot ? (size_t)(dot - object) : strlen(object)),
                           object);
}

/* These would make passes write at once, or split one in several. */
static bool disturbs_tracing(const char *argument)
{
    return g_str_has_prefix(argument, "-parallel-jobs=") ||
           g_str_has_prefix(argument, "--offload-jobs=") ||
           g_str_has_prefix(argument, "-save-temps") ||
           g_str_has_prefix(argument, "--save-temps") ||
           g_str_has_prefix(argument, "-ftime-trace=");
}

static CkProc *traced_command(const GPtrArray *command, int64_t granularity_us)
{
    CkProc *compiler = ck_proc_new(command->pdata[0], NULL);
    for (guint i = 1; i < command->len; i++)
        if (!disturbs_tracing(command->pdata[i]) || g_str_equal(command->pdata[i - 1], "-Xclang"))
            ck_proc_add(compiler, command->pdata[i], NULL);
    /* Without -Xclang, version 19 gives the granularity to the host pass alone. */
    ck_proc_add(compiler, "-ftime-trace", "-Xclang", NULL);
    ck_proc_addf(compiler, "-ftime-trace-granularity=%" G_GINT64_FORMAT, granularity_us);
    /* The compiler itself may be a link to a cache. */
    ck_proc_setenv(compiler, "CCACHE_DISABLE", "1");
    ck_proc_setenv(compiler, "SCCACHE_RECACHE", "1");
    return compiler;
}

bool ck_traced_compile(const GPtrArray *command, int64_t clang_version, int64_t granularity_us,
                       GError **error)
{
    g_autofree const char **arguments = g_new0(const char *, command->len + 1);
    memcpy(arguments, command->pdata, command->len * sizeof *arguments);
    const char *object = ck_sched_argument_after(arguments, "-o");
    if (!object)
        return ck_fail(error, CK_ERROR_FAILED, "a traced compile must name its output with -o");
    g_autofree char *folder = g_strconcat(object, CK_TRACES_SUFFIX, NULL);
    if (!ck_remove_tree(folder, error) || !ck_dir_make(folder, error))
        return false;

    g_autoptr(CkProc) compiler = traced_command(command, granularity_us);
    g_autofree char *last = clang_version >= FIRST_CLANG_WITH_TRACE_PATH
                                ? run_with_pipe(compiler, folder, error)
                                : run_old_clang(compiler, folder, object, error);
    if (!last)
        return !*error && ck_pass_status(MAX(compiler->status, CK_STATUS_FAILED), error);
    g_autofree char *host = g_build_filename(folder, CK_HOST_TRACE, NULL);
    /* A compiler that wrote no trace has still compiled; the analysis will name the gap. */
    return rename(last, host) == 0 || errno == ENOENT ||
           ck_fail_errno(error, "cannot write %s", host);
}
