#include "sched/passes/driver.h"

#include "base/descendants.h"
#include "base/file.h"
#include "base/output_channel.h"
#include "base/path.h"
#include "base/process.h"
#include "base/signals.h"
#include "base/text.h"
#include "sched/passes/program.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* With this set, the driver prints each step before it runs it. */
#define LOG_VARIABLE "CC_PRINT_OPTIONS"
#define LOG_HEADING "[Logging clang options]"
#define OUTPUT_OPTION " \"-o\""
/* With this set to 1, hipcc prints the command that it runs. */
#define HIPCC_LOG_VARIABLE "HIPCC_VERBOSE"

bool ck_driver_can_be_asked(const char *const *command)
{
    /* These give the driver, or hipcc, work of its own around the steps. */
    static const char *const variables[] = {LOG_VARIABLE, HIPCC_LOG_VARIABLE, "CC_PRINT_PROC_STAT",
                                            "FORCE_CLANG_DIAGNOSTICS_CRASH", "HIP_CLANG_LAUNCHER"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i]))
            return false;
    g_autofree char *compiler = ck_passes_find_compiler(command[0]);
    return compiler != NULL;
}

static const char *driver_of(const CkPassPlan *plan)
{
    return ck_pass_plan_host(plan)->arguments->pdata[0];
}

/* What hipcc says that it runs. NULL if it says anything else but ROCm 6.0's blank line. */
static char *program_behind_hipcc(const char *said)
{
    g_autoptr(GRegex) line =
        g_regex_new("^hipcc-cmd: +(?|\"([^\"]+)\"|(\\S+)) .*\\n+\\z", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(line, said, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* Whether no script or cache stands before `driver`. A cache would store our log as the compiler's
 * output. `said` is what `name` wrote to stdout. */
static bool leads_straight_to(const char *name, const char *said, const char *driver)
{
    g_autofree char *compiler = ck_passes_find_compiler(name);
    if (!compiler)
        return false;
    if (!ck_passes_is_hipcc(compiler))
        return !*said && (ck_same_file(compiler, driver) || ck_passes_is_amdllvm(compiler));
    g_autofree char *next = program_behind_hipcc(said);
    g_autofree char *path = next ? ck_passes_find_program(next) : NULL;
    return path && (ck_same_file(path, driver) || ck_passes_is_amdllvm(path));
}

/* Reads until `is_enough`, or with none until the end. False after a signal, or beyond the limit.
 */
static bool read_output(int source, GString *text, bool (*is_enough)(const GString *text))
{
    struct pollfd fds[] = {{.fd = source, .events = POLLIN},
                           {.fd = ck_signals_fd(), .events = POLLIN}};
    while (!ck_signals_caught() && text->len <= CK_PLAN_MAX_BYTES) {
        if (is_enough && is_enough(text))
            return true;
        if (poll(fds, G_N_ELEMENTS(fds), -1) <= 0)
            continue;
        if (fds[1].revents)
            ck_signals_drain();
        if (fds[0].revents && ck_fd_read_some(source, text) <= 0)
            return !is_enough;
    }
    return false;
}

/* Runs the command with `-###`, and returns its stderr. Its stdout goes to `out`. */
static char *print_steps(const char *const *command, const char *temporary, int out)
{
    g_autoptr(CkProc) driver = ck_proc_from_argv(command);
    ck_proc_add(driver, "-###", NULL);
    ck_proc_setenv(driver, "TMPDIR", temporary);
    ck_proc_setenv(driver, HIPCC_LOG_VARIABLE, "1");
    g_auto(CkFd) reading = -1;
    g_auto(CkFd) writing = -1;
    /* The driver asks its steps for colour if it writes to a terminal itself. */
    if (!ck_output_channel_open(isatty(STDERR_FILENO), &reading, &writing, NULL))
        return NULL;
    driver->fds[STDIN_FILENO] = CK_PROC_DEV_NULL;
    driver->fds[STDOUT_FILENO] = out;
    driver->fds[STDERR_FILENO] = writing;
    if (!ck_proc_start(driver, NULL))
        return NULL;
    ck_fd_close(&writing);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!read_output(reading, text, NULL) || !ck_proc_wait(driver, NULL))
        return NULL;
    return g_string_free(g_steal_pointer(&text), FALSE);
}

static CkPassPlan *read_plan(const char *const *command, const char *temporary)
{
    g_auto(CkFd) out = memfd_create("stdout", MFD_CLOEXEC);
    g_autofree char *steps = out >= 0 ? print_steps(command, temporary, out) : NULL;
    g_autoptr(CkPassPlan) plan = steps ? ck_pass_plan_parse(steps, temporary) : NULL;
    g_autoptr(GString) said = g_string_new(NULL);
    if (!plan || lseek(out, 0, SEEK_SET) != 0 || !read_output(out, said, NULL))
        return NULL;
    return leads_straight_to(command[0], said->str, driver_of(plan)) ? g_steal_pointer(&plan)
                                                                     : NULL;
}

static char *read_list(pid_t pid, const char *name, size_t *length)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    return ck_file_read(path, CK_PLAN_MAX_BYTES, length, NULL);
}

/* A script around the driver may have set variables. */
static bool copy_environment(pid_t driver, const char *temporary, GPtrArray *changes)
{
    size_t length = 0;
    g_autofree char *entries = read_list(driver, "environ", &length);
    if (!entries || length == 0)
        return false;
    g_auto(GStrv) own = g_listenv();
    for (size_t i = 0; own[i]; i++)
        g_ptr_array_add(changes, g_strdup(own[i]));
    for (const char *entry = entries; entry < entries + length; entry += strlen(entry) + 1)
        if (*entry != '=' && !g_str_has_prefix(entry, LOG_VARIABLE "="))
            g_ptr_array_add(changes, g_strdup(entry));
    ck_strings_addf(changes, "TMPDIR=%s", temporary);
    return true;
}

/* Options that the driver acts on itself, and that show in no step. */
static bool has_work_of_its_own(pid_t driver)
{
    g_autofree char *line = ck_process_command(driver);
    return ck_regex_matches(" -(fproc-stat-report|gen-reproducer|gen-cdb-fragment-path|MJ)", line);
}

/* The process that runs `program`, or 0. */
static pid_t find_driver(pid_t started, const char *program)
{
    g_autoptr(GArray) family = ck_process_family(started);
    for (guint i = 0; i < family->len; i++) {
        const pid_t pid = g_array_index(family, pid_t, i);
        g_autofree char *file = g_strdup_printf("/proc/%d/exe", pid);
        if (ck_same_file(file, program))
            return pid;
    }
    return 0;
}

static void kill_family(CkProc *proc)
{
    g_autoptr(GArray) family = ck_process_family(proc->pid);
    for (guint i = 0; i < family->len; i++)
        kill(g_array_index(family, pid_t, i), SIGKILL);
    ck_proc_wait(proc, NULL);
    ck_descendants_end();
}

static bool has_reached_output(const GString *log)
{
    const size_t recent = MIN(log->len, PIPE_BUF + strlen(OUTPUT_OPTION));
    return strstr(log->str + log->len - recent, OUTPUT_OPTION) != NULL;
}

/* Starts the real command. Returns where its log is read, or -1. The driver logs a character at a
 * time, and a pipe of packets holds only a few writes: so it cannot get further than we read. */
static CkFd start_logging(CkProc *real, const char *temporary)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_DIRECT) != 0)
        return -1;
    g_auto(CkFd) reading = ends[0];
    g_auto(CkFd) writing = ends[1];
    ck_proc_setenv(real, "TMPDIR", temporary);
    ck_proc_setenv(real, LOG_VARIABLE, "1");
    ck_proc_setenv(real, LOG_VARIABLE "_FILE", NULL);
    real->fds[STDIN_FILENO] = real->fds[STDOUT_FILENO] = CK_PROC_DEV_NULL;
    real->fds[STDERR_FILENO] = writing;
    return ck_proc_start(real, NULL) ? ck_fd_steal(&reading) : -1;
}

static bool take_unit_id(CkPassPlan *plan, const char *log)
{
    const char *heading = strstr(log, LOG_HEADING);
    const char *end = heading ? strstr(heading, OUTPUT_OPTION) : NULL;
    if (!end)
        return false;
    const char *start = heading + strlen(LOG_HEADING);
    start += *start == '\n';
    g_autofree char *step = g_strndup(start, (size_t)(end + strlen(OUTPUT_OPTION) - start));
    return ck_pass_plan_take_unit_id(plan, step);
}

/* Ends the real command in the middle of logging its first step, before it has started any. */
static bool confirm_plan(CkPassPlan *plan, const char *const *command, const char *temporary,
                         GPtrArray *environment)
{
    g_autoptr(CkProc) real = ck_proc_from_argv(command);
    g_auto(CkFd) reading = start_logging(real, temporary);
    if (reading < 0)
        return false;
    g_autoptr(GString) log = g_string_new(NULL);
    const pid_t driver =
        read_output(reading, log, has_reached_output) ? find_driver(real->pid, driver_of(plan)) : 0;
    const bool is_plain = driver && ck_process_works_in(driver, ".") &&
                          !has_work_of_its_own(driver) &&
                          copy_environment(driver, temporary, environment);
    kill_family(real);
    return is_plain && take_unit_id(plan, log->str);
}

CkPassPlan *ck_driver_ask(const char *const *command, const char *temporary, GPtrArray *environment)
{
    g_autoptr(CkPassPlan) plan = read_plan(command, temporary);
    return plan && confirm_plan(plan, command, temporary, environment) ? g_steal_pointer(&plan)
                                                                       : NULL;
}
