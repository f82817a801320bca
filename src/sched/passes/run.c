#include "sched/passes/run.h"

#include "base/proc.h"
#include "base/signals.h"
#include "sched/link.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUNDLE_OPTION "-fcuda-include-gpubinary"

enum {
    /* Nothing signals that a FIFO has got a reader, so we look. */
    LOOK_MS = 50,
    LOOK_WHEN_BUNDLED_MS = 5,
    COMPILE_ERROR = 1,
};

typedef struct {
    CkProc *proc; /* NULL until it starts */
    CkFd out;
    CkFd err;
} Task;

typedef struct {
    const CkPassPlan *plan;
    const GPtrArray *environment;
    const char *temporary;
    CkLoan *loan;
    Task tasks[CK_PLAN_MAX_STEPS];
    guint host;
    guint last;         /* the last step that matters: the first with an error, or the host pass */
    int status;         /* that step's */
    uint64_t succeeded; /* a bit for each step */
    char *object;
    char *partial; /* what the host pass writes, until it has been checked */
    char *bundle;
    char *fifo;
    CkFd host_input; /* the FIFO, from when the host pass opens it until it has the bundle */
    bool delivered;
} Run;

static const CkPassStep *step_at(const Run *run, guint index)
{
    return &g_array_index(run->plan->steps, CkPassStep, index);
}

static bool is_running(const Task *task)
{
    return task->proc && task->proc->pid > 0;
}

static bool is_ready(const Run *run, guint index)
{
    return !run->tasks[index].proc && (step_at(run, index)->needs & ~run->succeeded) == 0;
}

static bool is_bundled(const Run *run)
{
    const uint64_t device_steps = ((uint64_t)1 << run->host) - 1;
    return (run->succeeded & device_steps) == device_steps;
}

static bool start(Run *run, guint index)
{
    Task *task = &run->tasks[index];
    const GPtrArray *arguments = step_at(run, index)->arguments;
    task->proc = ck_proc_new(arguments->pdata[0], NULL);
    for (guint i = 1; i < arguments->len; i++)
        ck_proc_add(task->proc, arguments->pdata[i], NULL);
    for (guint i = 0; i < run->environment->len; i++)
        g_ptr_array_add(task->proc->env, g_strdup(run->environment->pdata[i]));
    task->proc->fds[STDOUT_FILENO] = task->out = memfd_create("stdout", MFD_CLOEXEC);
    task->proc->fds[STDERR_FILENO] = task->err = memfd_create("stderr", MFD_CLOEXEC);
    return task->out >= 0 && task->err >= 0 && ck_proc_start(task->proc, NULL);
}

static bool start_what_fits(Run *run)
{
    const bool host_waits = run->host_input >= 0 && is_running(&run->tasks[run->host]);
    unsigned busy = 0;
    unsigned ready = 0;
    for (guint i = 0; i <= run->last; i++) {
        busy += is_running(&run->tasks[i]) && !(i == run->host && host_waits);
        ready += is_ready(run, i);
    }
    ck_loan_want(run->loan, MAX(busy + ready, 1), host_waits);
    for (guint i = 0; i <= run->last && busy < run->loan->cores; i++) {
        if (!is_ready(run, i))
            continue;
        if (!start(run, i))
            return false;
        busy++;
    }
    return true;
}

/* The driver would never have started the steps after one with an error. Those before it go on,
 * since their messages come first. False for a failure that the driver would add its own message
 * to: a crash, a kill, or any failure of a tool. */
static bool collect(Run *run)
{
    for (guint i = 0; i <= run->last; i++) {
        CkProc *proc = run->tasks[i].proc;
        if (!is_running(&run->tasks[i]) || !ck_proc_reap(proc))
            continue;
        if (proc->status == 0) {
            run->succeeded |= (uint64_t)1 << i;
            continue;
        }
        if (proc->status != COMPILE_ERROR || !step_at(run, i)->is_pass)
            return false;
        run->status = proc->status;
        for (; run->last > i; run->last--)
            if (run->tasks[run->last].proc)
                ck_proc_signal(run->tasks[run->last].proc, SIGTERM);
    }
    return true;
}

static bool feed_host(Run *run)
{
    if (run->delivered || run->last != run->host || !is_running(&run->tasks[run->host]))
        return true;
    if (run->host_input < 0)
        run->host_input = open(run->fifo, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    /* With the FIFO gone, a host pass that has begun to open it would wait for ever. */
    if (run->host_input < 0)
        return errno == ENXIO;
    if (!is_bundled(run))
        return true;
    /* A compiler that reads the bundle twice finds a plain file the second time. */
    g_autoptr(GMappedFile) bundle =
        rename(run->bundle, run->fifo) == 0 ? g_mapped_file_new(run->fifo, FALSE, NULL) : NULL;
    run->delivered = bundle && ck_fd_write(run->host_input, g_mapped_file_get_contents(bundle),
                                           g_mapped_file_get_length(bundle));
    if (run->delivered)
        ck_fd_close(&run->host_input);
    return run->delivered;
}

static bool has_ended(const Run *run)
{
    for (guint i = 0; i <= run->last; i++)
        if (!run->tasks[i].proc || is_running(&run->tasks[i]))
            return false;
    return true;
}

static void wait_for_news(const Run *run)
{
    struct pollfd fds[] = {{.fd = ck_signals_fd(), .events = POLLIN},
                           {.fd = run->loan->link, .events = POLLIN}};
    const bool looks = run->host_input < 0 && !run->delivered;
    const int interval = is_bundled(run) ? LOOK_WHEN_BUNDLED_MS : LOOK_MS;
    poll(fds, G_N_ELEMENTS(fds), looks ? interval : -1);
    ck_signals_drain();
    if (fds[1].revents)
        ck_loan_receive(run->loan);
}

static bool run_steps(Run *run)
{
    while (!ck_signals_caught() && collect(run) && feed_host(run)) {
        if (has_ended(run))
            return true;
        if (!start_what_fits(run))
            return false;
        wait_for_news(run);
    }
    return false;
}

static bool holds(GMappedFile *file, const char *bytes, size_t length)
{
    const size_t size = g_mapped_file_get_length(file);
    return length > 0 && size > 0 && memmem(g_mapped_file_get_contents(file), size, bytes, length);
}

/* No compiler promises how it reads the bundle. In a file with no kernels, it never does. */
static bool object_is_whole(const Run *run)
{
    static const char section[] = ".hip_fatbin";
    g_autoptr(GMappedFile) object = g_mapped_file_new(run->partial, FALSE, NULL);
    if (!object)
        return false;
    if (!run->delivered)
        return run->host_input < 0 && !holds(object, section, strlen(section));
    g_autoptr(GMappedFile) bundle = g_mapped_file_new(run->fifo, FALSE, NULL);
    return bundle &&
           holds(object, g_mapped_file_get_contents(bundle), g_mapped_file_get_length(bundle));
}

/* A message about one of our files is not one that the driver would have given. */
static bool complains_of_us(const Run *run)
{
    for (guint i = 0; i <= run->last; i++) {
        g_autoptr(GMappedFile) text = g_mapped_file_new_from_fd(run->tasks[i].err, FALSE, NULL);
        if (!text || holds(text, run->temporary, strlen(run->temporary)) ||
            holds(text, CK_PASSES_PARTIAL_SUFFIX, strlen(CK_PASSES_PARTIAL_SUFFIX)))
            return true;
    }
    return false;
}

static void pass_on(int captured, int destination)
{
    g_autoptr(GMappedFile) text = g_mapped_file_new_from_fd(captured, FALSE, NULL);
    if (text)
        ck_fd_write(destination, g_mapped_file_get_contents(text), g_mapped_file_get_length(text));
}

static bool conclude(const Run *run, int *status)
{
    *status = run->status;
    if (complains_of_us(run))
        return false;
    if (*status == 0 && (!object_is_whole(run) || rename(run->partial, run->object) != 0))
        return false;
    if (*status != 0 && run->last == run->host)
        ck_sched_remove_output(run->object);
    ck_fd_write(STDERR_FILENO, run->plan->warnings->str, run->plan->warnings->len);
    for (guint i = 0; i <= run->last; i++) {
        pass_on(run->tasks[i].out, STDOUT_FILENO);
        pass_on(run->tasks[i].err, STDERR_FILENO);
    }
    return true;
}

/* The FIFO closes last: at its end a living host pass would go on, with no device code. */
static void run_clear(Run *run)
{
    for (guint i = 0; i <= run->host; i++)
        if (run->tasks[i].proc)
            ck_proc_signal(run->tasks[i].proc, SIGTERM);
    for (guint i = 0; i <= run->host; i++) {
        if (!run->tasks[i].proc)
            continue;
        ck_proc_free(run->tasks[i].proc);
        ck_fd_close(&run->tasks[i].out);
        ck_fd_close(&run->tasks[i].err);
    }
    ck_fd_close(&run->host_input);
    ck_sched_remove_output(run->partial);
    g_free(run->object);
    g_free(run->partial);
    g_free(run->bundle);
    g_free(run->fifo);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

/* Not /dev/null or the like, which a rename would replace. */
static bool is_replaceable(const char *path)
{
    struct stat info;
    return lstat(path, &info) != 0 || S_ISREG(info.st_mode);
}

bool ck_passes_run(CkPassPlan *plan, const GPtrArray *environment, const char *temporary,
                   CkLoan *loan, int *status)
{
    CkPassStep *host = ck_pass_plan_host(plan);
    g_auto(Run) run = {
        .plan = plan,
        .environment = environment,
        .temporary = temporary,
        .loan = loan,
        .host = plan->steps->len - 1,
        .last = plan->steps->len - 1,
        .object = g_strdup(ck_pass_step_value(host, "-o")),
        .partial = g_strconcat(ck_pass_step_value(host, "-o"), CK_PASSES_PARTIAL_SUFFIX, NULL),
        .bundle = g_strdup(ck_pass_step_value(host, BUNDLE_OPTION)),
        .fifo = g_build_filename(temporary, "bundle", NULL),
        .host_input = -1,
    };
    ck_pass_step_set_value(host, "-o", run.partial);
    ck_pass_step_set_value(host, BUNDLE_OPTION, run.fifo);
    /* Before clang 22 every pass writes the depfile, and the host's is the one that stays. */
    for (guint i = 0; i < run.host; i++)
        ck_pass_step_set_value(&g_array_index(plan->steps, CkPassStep, i), "-dependency-file",
                               "/dev/null");
    return is_replaceable(run.object) && mkfifo(run.fifo, 0600) == 0 && run_steps(&run) &&
           conclude(&run, status);
}
