#include "sched/passes/compile.h"

#include "base/descendants.h"
#include "base/file.h"
#include "base/path.h"
#include "base/prefix.h"
#include "base/signals.h"
#include "base/text.h"
#include "sched/ccache.h"
#include "sched/link.h"
#include "sched/passes/depfile.h"
#include "sched/passes/driver.h"
#include "sched/passes/run.h"
#include "tree/launcher.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The pid of the job's launcher. */
#define LAUNCHER_VARIABLE "CK_LAUNCH_PASSES"
/* The folder to make for the steps' files. The launcher names it, so as to remove it after a kill.
 */
#define FOLDER_VARIABLE "CK_LAUNCH_PASSES_FOLDER"
/* ccache puts this in front of the compiler, on a miss only. */
#define PREFIX_VARIABLE "CCACHE_PREFIX"
/* With this set, each of clang's passes appends the headers that it reads to a file. Unlike an
 * option, it reaches the compiler through any wrapper, and is not hashed into the object. */
#define HEADERS_VARIABLE "CC_PRINT_HEADERS"
#define HEADERS_SUFFIX ".ck-headers"

enum {
    MAX_RESPONSE_BYTES = 16 * 1024 * 1024
};

/* Of strings, with those of a response file in its place. */
static GPtrArray *expand_arguments(const char *const *command)
{
    GPtrArray *arguments = ck_strings_new();
    for (size_t i = 0; command[i]; i++) {
        g_autofree char *response =
            *command[i] == '@' && ck_is_file(command[i] + 1)
                ? ck_file_read(command[i] + 1, MAX_RESPONSE_BYTES, NULL, NULL)
                : NULL;
        g_auto(GStrv) words = NULL;
        if (!response || !g_shell_parse_argv(response, NULL, &words, NULL))
            g_ptr_array_add(arguments, g_strdup(response ? response : command[i]));
        for (size_t k = 0; words && words[k]; k++)
            g_ptr_array_add(arguments, g_strdup(words[k]));
    }
    return arguments;
}

static bool has_device_passes(const char *const *command)
{
    g_autoptr(GPtrArray) arguments = expand_arguments(command);
    g_autofree char *line = ck_strings_join(arguments, " ");
    return g_strv_contains(command, "-c") && ck_command_has_device_passes(line);
}

CkProc *ck_passes_wrap(const char *const *command)
{
    CkProc *proc = ck_proc_from_argv(command);
    if (!has_device_passes(command))
        return proc;
    g_autofree char *self = g_strdup_printf("/proc/%d/exe", getpid());
    ck_strings_addf(proc->env, LAUNCHER_VARIABLE "=%d", getpid());
    g_autofree char *unique = g_uuid_string_random();
    ck_strings_addf(proc->env, FOLDER_VARIABLE "=%s/ck-passes-%s", g_get_tmp_dir(), unique);
    if (access(CK_LAUNCHER_SCRIPT, X_OK) == 0 && ck_ccache_takes_prefix(command)) {
        /* ccache takes only an absolute path, with no blanks and no arguments. */
        ck_strings_addf(proc->env, PREFIX_VARIABLE "=/proc/%d/cwd/" CK_LAUNCHER_SCRIPT, getpid());
        ck_proc_setenv(proc, CK_LAUNCH_PROGRAM_VARIABLE, self);
        return proc;
    }
    g_autoptr(CkProc) launch = ck_proc_new(self, "launch", "--", NULL);
    ck_proc_put_in_front(proc, launch->argv);
    return proc;
}

const char *ck_passes_wrapped_program(const CkProc *proc)
{
    const bool is_wrapped = proc->argv->len > 3 && g_str_equal(proc->argv->pdata[1], "launch");
    return proc->argv->pdata[is_wrapped ? 3 : 0];
}

static void remove_beside(const CkProc *proc, const char *option, const char *suffix)
{
    guint index = 0;
    if (!g_ptr_array_find_with_equal_func(proc->argv, option, g_str_equal, &index) ||
        index + 1 == proc->argv->len)
        return;
    g_autofree char *path = g_strconcat(proc->argv->pdata[index + 1], suffix, NULL);
    unlink(path);
}

void ck_passes_remove_leftovers(const CkProc *proc)
{
    for (guint i = 0; i < proc->env->len; i++) {
        const char *entry = proc->env->pdata[i];
        if (!g_str_has_prefix(entry, FOLDER_VARIABLE "="))
            continue;
        ck_remove_temporary(entry + strlen(FOLDER_VARIABLE "="));
        remove_beside(proc, "-o", CK_PASSES_PARTIAL_SUFFIX);
        remove_beside(proc, "-MF", HEADERS_SUFFIX);
    }
}

bool ck_passes_are_ours(void)
{
    return ck_getenv(LAUNCHER_VARIABLE) && ck_getenv(FOLDER_VARIABLE);
}

/* Returns the launcher's pid, and leaves the environment as the build gave it. */
static pid_t take_over(void)
{
    const pid_t launcher = (pid_t)g_ascii_strtoll(g_getenv(LAUNCHER_VARIABLE), NULL, 10);
    g_unsetenv(LAUNCHER_VARIABLE);
    g_unsetenv(FOLDER_VARIABLE);
    if (g_getenv(CK_LAUNCH_PROGRAM_VARIABLE))
        g_unsetenv(PREFIX_VARIABLE);
    g_unsetenv(CK_LAUNCH_PROGRAM_VARIABLE);
    prctl(PR_SET_NAME, "ck-passes");
    return launcher;
}

/* Returns the file that will list them, or NULL. It lies beside the depfile, which the compiler can
 * write wherever it runs. */
static char *ask_for_headers(const char *depfile)
{
    if (!depfile || g_getenv(HEADERS_VARIABLE) || g_getenv(HEADERS_VARIABLE "_FORMAT"))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(depfile);
    if (access(folder, W_OK) != 0)
        return NULL;
    char *list = g_strconcat(depfile, HEADERS_SUFFIX, NULL);
    unlink(list);
    g_setenv(HEADERS_VARIABLE, "1", TRUE);
    g_setenv(HEADERS_VARIABLE "_FILE", list, TRUE);
    return list;
}

/* There is no list if clang never ran, as after a hit in a cache. */
static bool complete_depfile(const char *const *command, const char *depfile, const char *list,
                             GError **error)
{
    if (!list || !ck_is_file(list) || !ck_is_file(depfile))
        return true;
    g_autofree char *headers = ck_file_read(list, CK_DEPFILE_MAX_BYTES, NULL, error);
    g_autofree char *before =
        headers ? ck_file_read(depfile, CK_DEPFILE_MAX_BYTES, NULL, error) : NULL;
    if (!before)
        return false;
    g_autoptr(GPtrArray) arguments = expand_arguments(command);
    g_autofree char *after = ck_depfile_add_headers(before, headers, arguments);
    if (!after)
        return true;
    /* Replacing a file waits for the disk, which is slow in a busy build. */
    unlink(depfile);
    return ck_file_write(depfile, after, -1, error);
}

static bool compile_side_by_side(const char *const *command, pid_t launcher, const char *temporary,
                                 int *status)
{
    g_auto(CkLoan) loan = {.link = -1};
    if (!ck_driver_can_be_asked(command) || !ck_loan_open(&loan, launcher))
        return false;
    if (mkdir(temporary, 0700) != 0)
        return false;
    /* Every step inherits this: after a kill, the launcher waits for the end of our stderr to know
     * that their memory is free. */
    g_auto(CkFd) inherited G_GNUC_UNUSED = dup(STDERR_FILENO);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    g_autoptr(GPtrArray) environment = ck_strings_new();
    g_autoptr(CkPassPlan) plan = ck_driver_ask(command, temporary, environment);
    const bool compiled = plan && ck_passes_run(plan, environment, temporary, &loan, status);
    ck_descendants_end();
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    ck_remove_temporary(temporary);
    if (compiled)
        ck_loan_report_use(&loan);
    return compiled;
}

static bool compile_as_given(const char *const *command, int *status, GError **error)
{
    g_autoptr(CkProc) compiler = ck_proc_from_argv(command);
    if (!ck_proc_start(compiler, error))
        return false;
    ck_proc_wait(compiler, NULL);
    *status = compiler->status;
    return ck_signals_check(error);
}

bool ck_passes_compile(const char *const *command, GError **error)
{
    g_autofree char *temporary = g_strdup(g_getenv(FOLDER_VARIABLE));
    const pid_t launcher = take_over();
    const char *depfile = ck_sched_argument_after(command, "-MF");
    g_autofree char *list = ask_for_headers(depfile);
    signal(SIGPIPE, SIG_IGN);
    ck_signals_hold();
    int status = 0;
    const bool ran = compile_side_by_side(command, launcher, temporary, &status) ||
                     compile_as_given(command, &status, error);
    const bool succeeded =
        ran && ck_pass_status(status, error) && complete_depfile(command, depfile, list, error);
    if (list)
        unlink(list);
    ck_signals_release();
    return succeeded;
}
