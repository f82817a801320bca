/* A child process as a value: an argv, never shell text. Signals to ck are passed on to the child
 * it waits for, and a child gets SIGTERM should ck be killed. Use from the main thread only. */
#pragma once

#include "base/error.h"

#include <sys/resource.h>
#include <sys/types.h>

enum {
    CK_PROC_INHERIT = -1,
    CK_PROC_DEV_NULL = -2,
};

typedef struct {
    GPtrArray *argv;
    GPtrArray *env;      /* changes to ck's own: "NAME=value" sets, "NAME" unsets */
    char *dir;           /* owned; NULL for ck's own */
    int fds[3];          /* borrowed descriptors for stdin, stdout and stderr, or CK_PROC_* */
    bool own_group;      /* lead a new process group, which signals then go to */
    bool takes_terminal; /* lead a new session instead, controlled by the terminal at fds[0] */
    bool cleans_up;      /* start, and count as successful, even after ck was interrupted */
    int most_silence_ms; /* when output is collected: give up on it after this; 0 for never */
    gint64 deadline;     /* monotonic time from which reaping or waiting kills it; 0 for never */

    pid_t pid;           /* while it runs, else 0 */
    int status;          /* once ended: its exit status, or 128 + N after signal N */
    struct rusage usage; /* once ended */
    bool timed_out;      /* killed at its deadline */
} CkProc;

CkProc *ck_proc_new(const char *program, ...) G_GNUC_NULL_TERMINATED;
/* `argv` ends with NULL. */
CkProc *ck_proc_from_argv(const char *const *argv);
/* Terminates the child first if it still runs. */
void ck_proc_free(CkProc *proc);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkProc, ck_proc_free)

void ck_proc_add(CkProc *proc, ...) G_GNUC_NULL_TERMINATED;
void ck_proc_addf(CkProc *proc, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* `arguments` holds strings, and may be NULL. */
void ck_proc_add_all(CkProc *proc, const GPtrArray *arguments);
/* A NULL value unsets. */
void ck_proc_setenv(CkProc *proc, const char *name, const char *value);
void ck_proc_set_dir(CkProc *proc, const char *dir);
/* The whole environment that it would start with. The caller frees it. */
GStrv ck_proc_environment(const CkProc *proc);

/* One argument for a shell, quoted only where needed. */
char *ck_shell_quote(const char *argument);
/* The arguments quoted so, with blanks between. */
char *ck_shell_join(const GPtrArray *arguments);
/* The command as a line of shell, with its directory and environment. */
char *ck_proc_to_shell(const CkProc *proc);

/* Commands that do something. --dry-run prints them instead. A child that fails gives an error
 * whose status is the child's; one that cannot start, CK_ERROR_NOT_FOUND or CK_ERROR_FAILED. */
bool ck_proc_run(CkProc *proc, GError **error);
/* Keeps the child's output to itself, except for its stderr in an error. */
bool ck_proc_run_quietly(CkProc *proc, GError **error);
/* Hands over stdout and stderr, merged, a line at a time and without the line break. */
typedef void (*CkLineFunc)(const char *line, void *data);
bool ck_proc_run_lines(CkProc *proc, CkLineFunc on_line, void *data, GError **error);

/* Commands that only ask, and so run under --dry-run too. A failure's error quotes stderr.
 * Stdin is /dev/null unless fds[0] is set. Returns stdout, or NULL. */
char *ck_proc_capture(CkProc *proc, GError **error);
/* Hands over stdout a line at a time, for output of any size. */
bool ck_proc_capture_lines(CkProc *proc, CkLineFunc on_line, void *data, GError **error);

/* For loops of one's own, which poll ck_signals_fd. These take no notice of --dry-run. */
bool ck_proc_start(CkProc *proc, GError **error);
/* Whether the child has ended; does not wait. */
bool ck_proc_reap(CkProc *proc);
void ck_proc_signal(const CkProc *proc, int number);
/* Waits for a child that was asked to stop, and kills it once the grace period is over. */
void ck_proc_kill_after(CkProc *proc, int grace_ms);
/* Waits for the end, and fails as ck_proc_run does. */
bool ck_proc_wait(CkProc *proc, GError **error);

/* A wait status as a shell reports it. */
int ck_exit_status(int wait_status);
