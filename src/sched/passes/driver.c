#include "sched/passes/driver.h"

#include "base/descendants.h"
#include "base/file.h"
#include "base/output_channel.h"
#include "base/path.h"
#include "base/process.h"
#include "base/signals.h"
#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

/* With this set, the driver prints each step before it runs it. */
#define LOG_VARIABLE "CC_PRINT_OPTIONS"
#define LOG_HEADING "[Logging clang options]"
#define OUTPUT_OPTION " \"-o\""

enum {
    MAX_SCRIPT_BYTES = 1024 * 1024
};

CkProc *ck_driver_proc(const char *const *command)
{
    CkProc *proc = ck_proc_new(command[0], NULL);
    for (size_t i = 1; command[i]; i++)
        ck_proc_add(proc, command[i], NULL);
    return proc;
}

static bool is_hipcc(const char *program)
{
    return g_regex_match_simple("(^|/)hipcc(\\.bin|\\.pl)?$", program, G_REGEX_RAW, 0);
}

static bool is_compiler(const char *program)
{
    static const char clang[] = "(^|/)(amdllvm|[\\w-]*clang(\\+\\+)?(-[0-9.]+)?)$";
    return is_hipcc(program) || g_regex_match_simple(clang, program, G_REGEX_RAW, 0);
}

static char *find_program(const char *name)
{
    g_autofree char *found = g_find_program_in_path(name);
    return found ? ck_path_resolve(found, NULL) : NULL;
}

/* Whether `name` leads to `driver` with no cache between. One would store the log as the compiler's
 * output, and lose its hits to us. */
static bool leads_straight_to(const char *name, const char *driver)
{
    g_autofree char *path = find_program(name);
    if (!path)
        return false;
    if (ck_same_file(path, driver) || g_str_has_suffix(path, "/amdllvm"))
        return true;
    g_autofree char *text = ck_file_read(path, MAX_SCRIPT_BYTES, NULL, NULL);
    if (!text || !g_str_has_prefix(text, "#!"))
        return is_hipcc(path);
    return !g_regex_match_simple("(cc|buildc)ache|distcc|icecc", text, G_REGEX_RAW, 0);
}

bool ck_driver_can_be_asked(const char *const *command)
{
    /* These give the driver, or hipcc, work of its own around the steps. */
    static const char *const variables[] = {LOG_VARIABLE, "CC_PRINT_PROC_STAT",
                                            "FORCE_CLANG_DIAGNOSTICS_CRASH", "HIP_CLANG_LAUNCHER"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i]))
            return false;
    g_autofree char *path = find_program(command[0]);
    return path && is_compiler(path);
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

static CkPassPlan *read_plan(const char *const *command, const char *temporary)
{
    g_autoptr(CkProc) driver = ck_driver_proc(command);
    ck_proc_add(driver, "-###", NULL);
    ck_proc_setenv(driver, "TMPDIR", temporary);
    g_auto(CkFd) reading = -1;
    g_auto(CkFd) writing = -1;
    /* The driver asks its steps for colour if it writes to a terminal itself. */
    if (!ck_output_channel_open(isatty(STDERR_FILENO), &reading, &writing, NULL))
        return NULL;
    driver->fds[STDIN_FILENO] = CK_PROC_DEV_NULL;
    driver->fds[STDOUT_FILENO] = driver->fds[STDERR_FILENO] = writing;
    if (!ck_proc_start(driver, NULL))
        return NULL;
    ck_fd_close(&writing);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!read_output(reading, text, NULL) || !ck_proc_wait(driver, NULL))
        return NULL;
    return ck_pass_plan_parse(text->str, temporary);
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

/* Options that the driver acts on itself, after a step. */
static bool works_between_steps(pid_t driver)
{
    g_autofree char *line = ck_process_command(driver);
    return strstr(line, " -fproc-stat-report") || strstr(line, " -gen-reproducer");
}

/* The process that runs `program`, or 0. A script that is still there could go on to change the
 * object, so only hipcc may stand between us and the driver. */
static pid_t find_driver(const CkProc *started, const char *program)
{
    g_autoptr(GArray) family = ck_process_family(started->pid);
    g_autofree char *path = find_program(started->argv->pdata[0]);
    const guint candidates = path && is_hipcc(path) ? family->len : MIN(family->len, 1);
    for (guint i = 0; i < candidates; i++) {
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

/* Starts the real command, and ends it in the middle of logging its first step. The driver logs a
 * character at a time, and a pipe of packets holds only a few writes: so it cannot get further
 * than we read, and starts nothing. */
static bool confirm_plan(CkPassPlan *plan, const char *const *command, const char *temporary,
                         GPtrArray *environment)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_DIRECT) != 0)
        return false;
    g_auto(CkFd) reading = ends[0];
    g_auto(CkFd) writing = ends[1];
    g_autoptr(CkProc) real = ck_driver_proc(command);
    ck_proc_setenv(real, "TMPDIR", temporary);
    ck_proc_setenv(real, LOG_VARIABLE, "1");
    ck_proc_setenv(real, LOG_VARIABLE "_FILE", NULL);
    real->fds[STDIN_FILENO] = real->fds[STDOUT_FILENO] = CK_PROC_DEV_NULL;
    real->fds[STDERR_FILENO] = writing;
    if (!ck_proc_start(real, NULL))
        return false;
    ck_fd_close(&writing);
    g_autoptr(GString) log = g_string_new(NULL);
    const pid_t driver = read_output(reading, log, has_reached_output)
                             ? find_driver(real, ck_pass_plan_host(plan)->words->pdata[0])
                             : 0;
    const bool is_plain = driver && ck_process_works_in(driver, ".") &&
                          !works_between_steps(driver) &&
                          copy_environment(driver, temporary, environment);
    kill_family(real);
    const char *heading = is_plain ? strstr(log->str, LOG_HEADING) : NULL;
    char *end = heading ? strstr(heading, OUTPUT_OPTION) : NULL;
    if (!end)
        return false;
    end[strlen(OUTPUT_OPTION)] = '\0';
    const char *start = heading + strlen(LOG_HEADING);
    return ck_pass_plan_take_unit_id(plan, start + (*start == '\n'));
}

CkPassPlan *ck_driver_ask(const char *const *command, const char *temporary, GPtrArray *environment)
{
    g_autoptr(CkPassPlan) plan = read_plan(command, temporary);
    if (!plan || !leads_straight_to(command[0], ck_pass_plan_host(plan)->words->pdata[0]))
        return NULL;
    return confirm_plan(plan, command, temporary, environment) ? g_steal_pointer(&plan) : NULL;
}
