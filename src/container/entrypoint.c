#include "container/entrypoint.h"

#include "base/descendants.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/text.h"
#include "container/account.h"
#include "container/layout.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    MOST_BYTES = 8 * CK_MIB,
    PAUSE_US = 50000,
};

/* Holds "NAME=value" to set and "NAME" to unset, each followed by a NUL. */
static const char *saved_path(void)
{
    /* On a remote engine there is no such mount, and the home is the container's own. */
    return ck_is_dir(CK_INSIDE_RUN) ? CK_INSIDE_RUN "/environment"
                                    : CK_INSIDE_HOME "/.ck-environment";
}

static char *failure_path(void)
{
    return g_strconcat(saved_path(), ".failure", NULL);
}

/* Who and where the caller is, and what any shell sets. */
static bool is_ours(const char *name)
{
    static const char *const names[] = {"HOME",  "USER", "LOGNAME",          "PWD", "OLDPWD",
                                        "SHLVL", "_",    CK_REPORT_VARIABLE, NULL};
    return g_strv_contains(names, name);
}

static GString *list_changes(const char *report, size_t length)
{
    GString *changes = g_string_new(NULL);
    g_auto(GStrv) dropped = g_get_environ();
    for (const char *entry = report; entry < report + length; entry += strlen(entry) + 1) {
        g_auto(GStrv) pair = g_strsplit(entry, "=", 2);
        if (!pair[0] || !*pair[0] || !pair[1])
            continue;
        dropped = g_environ_unsetenv(dropped, pair[0]);
        if (!is_ours(pair[0]) && g_strcmp0(g_getenv(pair[0]), pair[1]) != 0)
            g_string_append_len(changes, entry, (gssize)strlen(entry) + 1);
    }
    for (char **entry = dropped; *entry; entry++) {
        const size_t name_length = strcspn(*entry, "=");
        (*entry)[name_length] = '\0';
        if (!is_ours(*entry))
            g_string_append_len(changes, *entry, (gssize)name_length + 1);
    }
    return changes;
}

/* The end of a pipe that holds `command` as a line, or -1. */
static int offer_as_input(const char *command)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    dprintf(ends[1], "%s\n", command);
    close(ends[1]);
    return ends[0];
}

/* `line` holds its directory, then its arguments. The command that it is given is one script with
 * no arguments, which `exec "$@"`, `bash -c` and a plain `bash -l` all run. It is on `*input` too,
 * for one that drops its arguments and ends in a shell. */
static CkProc *new_entrypoint(char *const *line, const char *report, CkFd *input)
{
    g_autofree char *self = ck_self_path();
    g_autofree char *tools = g_path_get_dirname(self);
    g_autofree char *command = g_build_filename(tools, CK_ENVIRONMENT_REPORTER, NULL);
    CkProc *proc = ck_proc_new(line[1], NULL);
    for (size_t i = 2; line[i]; i++)
        ck_proc_add(proc, line[i], NULL);
    ck_proc_add(proc, command, NULL);
    if (access(line[0], X_OK) == 0)
        ck_proc_set_dir(proc, line[0]);
    ck_proc_setenv(proc, CK_REPORT_VARIABLE, report);
    proc->own_group = true;
    *input = offer_as_input(command);
    proc->fds[0] = *input >= 0 ? *input : CK_PROC_DEV_NULL;
    return proc;
}

static bool has_content(const char *path)
{
    size_t length = 0;
    g_autofree char *text = ck_file_read(path, MOST_BYTES, &length, NULL);
    return length > 0;
}

/* Some start their command and then stay, as a server or an init does. */
static bool await_report(CkProc *proc, const char *report, GError **error)
{
    proc->deadline = g_get_monotonic_time() + CK_ENTRYPOINT_SECONDS * G_TIME_SPAN_SECOND;
    if (!ck_proc_start(proc, error))
        return false;
    for (bool reported = false; !reported && !ck_proc_reap(proc); g_usleep(PAUSE_US))
        reported = has_content(report);
    if (has_content(report))
        return true;
    if (proc->timed_out)
        return ck_fail(error, CK_ERROR_FAILED, "it ran no command in %d s", CK_ENTRYPOINT_SECONDS);
    if (proc->status != 0)
        return ck_fail(error, CK_ERROR_FAILED, "it failed with status %d", proc->status);
    return ck_fail(error, CK_ERROR_FAILED, "it does not run the command that it is given");
}

static GString *find_changes(char *const *line, GError **error)
{
    g_autofree char *report = g_strconcat(saved_path(), ".report", NULL);
    if (!ck_file_write(report, "", 0, error))
        return NULL;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    g_auto(CkFd) input = -1;
    CkProc *proc = new_entrypoint(line, report, &input);
    const bool reported = await_report(proc, report, error);
    ck_proc_free(proc);
    ck_descendants_end();
    size_t length = 0;
    g_autofree char *text = reported ? ck_file_read(report, MOST_BYTES, &length, error) : NULL;
    unlink(report);
    return text ? list_changes(text, length) : NULL;
}

bool ck_entrypoint_is_server(char **argv)
{
    /* clang-format off */
    static const char last_command_serves[] =
        "(^|[;&|\n]\\s*|(^|[ /])(ba|da|z)?sh -l?c +|(tini|init) (-\\w+ )*-- )(exec +)?(\\S*/)?"
        "(python[0-9.]*$|"
        "(sleep|tail|sshd|supervisord|code-server|jupyter(-lab|-notebook)?|ollama|tritonserver|vllm|"
        "python[0-9.]* -m (jupyter|sglang|vllm)\\S*)( [^;&|\n]*)?$)";
    /* clang-format on */
    g_autofree char *text = g_strjoinv(" ", argv);
    /* With a '$' it may run its arguments before it stays. */
    return !strchr(text, '$') && ck_regex_matches(last_command_serves, text);
}

/* NULL if there is none to run. */
static GStrv read_entrypoint(void)
{
    const char *text = ck_getenv(CK_ENTRYPOINT_VARIABLE);
    g_auto(GStrv) line = NULL;
    if (!text || !g_shell_parse_argv(text, NULL, &line, NULL) || !line[1])
        return NULL;
    return ck_entrypoint_is_server(line + 1) ? NULL : g_steal_pointer(&line);
}

bool ck_entrypoint_run(GError **error)
{
    g_auto(GStrv) line = read_entrypoint();
    if (!line)
        return true;
    g_autofree char *failure = failure_path();
    unlink(failure);
    unlink(saved_path());
    g_autoptr(GString) changes = find_changes(line, error);
    if (changes)
        return ck_file_write(saved_path(), changes->str, (gssize)changes->len, error);
    g_prefix_error(error, "commands get no variables from the image's ENTRYPOINT %s: ", line[1]);
    ck_error_hint(error, "It runs as you, not as root. 'ck logs --container' shows its output.\n"
                         "To run it again: ck start --recreate\n"
                         "To leave it out: ck start --recreate --engine-arg=--entrypoint=");
    if (ck_file_write(failure, (*error)->message, -1, NULL))
        ck_file_write(saved_path(), "", 0, NULL);
    return false;
}

char *ck_entrypoint_problem(void)
{
    g_auto(GStrv) line = read_entrypoint();
    if (!line)
        return NULL;
    if (!ck_is_file(saved_path()))
        return g_strdup_printf(
            "the variables from the image's ENTRYPOINT %s are gone, with ck's "
            "state folder\nThey come back once no command runs in the container.",
            line[1]);
    g_autofree char *failure = failure_path();
    return ck_file_read_text(failure, CK_MIB, NULL);
}

void ck_entrypoint_apply(void)
{
    g_auto(GStrv) line = read_entrypoint();
    if (!line)
        return;
    /* With no socket, nothing holds a command back while the container starts. */
    for (int waited = 0; !ck_is_dir(CK_INSIDE_RUN) && !ck_is_file(saved_path()) &&
                         waited < (CK_ENTRYPOINT_SECONDS + 5) * G_USEC_PER_SEC;
         waited += PAUSE_US)
        g_usleep(PAUSE_US);
    size_t length = 0;
    g_autofree char *saved = ck_file_read(saved_path(), MOST_BYTES, &length, NULL);
    for (size_t at = 0; saved && at < length; at += strlen(saved + at) + 1) {
        g_auto(GStrv) pair = g_strsplit(saved + at, "=", 2);
        if (pair[0] && pair[1])
            setenv(pair[0], pair[1], 1);
        else if (pair[0])
            unsetenv(pair[0]);
        if (g_strcmp0(pair[0], "PATH") == 0)
            ck_account_put_tools_first();
    }
}
