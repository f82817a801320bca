#include "compile_time/trace_pipe.h"

#include "base/output_channel.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Inside a JSON string its quotes would be escaped, so this can only be the start of a trace. */
static const char trace_start[] = "{\"traceEvents\":";

struct CkTracePipe {
    char *prefix; /* of the files */
    char *path;
    CkFd reading;
    CkFd writing;
    GThread *thread;
    guint traces;
    CkFd file;
    int write_errno;
};

const char *ck_trace_pipe_path(const CkTracePipe *pipe)
{
    return pipe->path;
}

guint ck_trace_pipe_count(const CkTracePipe *pipe)
{
    return pipe->traces;
}

char *ck_trace_pipe_file(const CkTracePipe *pipe, guint number)
{
    return g_strdup_printf("%s-%u.json", pipe->prefix, number);
}

static void start_trace(CkTracePipe *pipe)
{
    g_autofree char *path = ck_trace_pipe_file(pipe, ++pipe->traces);
    ck_fd_close(&pipe->file);
    pipe->file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (pipe->file < 0)
        pipe->write_errno = errno;
}

static void write_out(CkTracePipe *pipe, GString *pending, size_t length)
{
    if (pipe->file >= 0 && !ck_fd_write(pipe->file, pending->str, length))
        pipe->write_errno = errno;
    g_string_erase(pending, 0, (gssize)length);
}

/* Reads to the end even when it cannot write, or the compiler would wait for ever. */
static gpointer split_traces(gpointer data)
{
    CkTracePipe *pipe = data;
    const size_t start_length = strlen(trace_start);
    g_autoptr(GString) pending = g_string_new(NULL);
    while (ck_fd_read_some(pipe->reading, pending) > 0) {
        for (const char *start; (start = strstr(pending->str, trace_start));) {
            write_out(pipe, pending, (size_t)(start - pending->str));
            start_trace(pipe);
            write_out(pipe, pending, start_length);
        }
        write_out(pipe, pending, pending->len - MIN(pending->len, start_length));
    }
    write_out(pipe, pending, pending->len);
    ck_fd_close(&pipe->file);
    return NULL;
}

CkTracePipe *ck_trace_pipe_open(const char *folder, const char *stem, GError **error)
{
    g_autoptr(CkTracePipe) pipe = g_new(CkTracePipe, 1);
    *pipe = (CkTracePipe){g_build_filename(folder, stem, NULL), .reading = -1, .writing = -1,
                          .file = -1};
    if (!ck_output_channel_open(false, &pipe->reading, &pipe->writing, error))
        return NULL;
    /* By our path to it, as a wrapper such as hipcc need not pass descriptors on. */
    pipe->path = g_strdup_printf("/proc/%d/fd/%d", getpid(), pipe->writing);
    pipe->thread = g_thread_try_new("traces", split_traces, pipe, error);
    return pipe->thread ? g_steal_pointer(&pipe) : NULL;
}

bool ck_trace_pipe_finish(CkTracePipe *pipe, GError **error)
{
    ck_fd_close(&pipe->writing);
    if (pipe->thread)
        g_thread_join(g_steal_pointer(&pipe->thread));
    errno = pipe->write_errno;
    return !pipe->write_errno || ck_fail_errno(error, "cannot write %s-*.json", pipe->prefix);
}

void ck_trace_pipe_free(CkTracePipe *pipe)
{
    ck_trace_pipe_finish(pipe, NULL);
    ck_fd_close(&pipe->reading);
    g_free(pipe->prefix);
    g_free(pipe->path);
    g_free(pipe);
}
