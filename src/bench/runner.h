/* The process that starts and times a benchmark's runs, one after the other. There is one for all
 * of them, so that a launcher puts them in one allocation on one node. It also ends whatever a run
 * leaves behind, and the run itself should ck be killed.
 *
 * A request on its stdin is a line of percent-encoded fields: the folder, the number of changes to
 * the environment, those, and the command. Each line of an answer has CK_RUNNER_MARK and a
 * CkRunnerWord, since a launcher may add text of its own. */
#pragma once

#include "base/proc.h"

#define CK_RUNNER_COMMAND "bench-runner"
#define CK_RUNNER_MARK "ck-runner:"

typedef enum {
    CK_RUNNER_READY = 'r',  /* its host's name follows */
    CK_RUNNER_OUTPUT = '|', /* a line of the run's stdout, or after those of its stderr */
    CK_RUNNER_ENDED = '=',  /* the run's status and microseconds */
    CK_RUNNER_FAILED = '!', /* why there was no such end */
} CkRunnerWord;

/* Is that process, until its stdin ends. */
bool ck_runner_serve(GError **error);

typedef struct CkRunner CkRunner;

/* `launcher` holds strings, and may be empty. */
CkProc *ck_runner_command(const GPtrArray *launcher);
/* Waits until it is ready, which under a launcher may take long. */
CkRunner *ck_runner_start(const GPtrArray *launcher, GError **error);
void ck_runner_free(CkRunner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkRunner, ck_runner_free)

const char *ck_runner_host(const CkRunner *runner);

typedef struct {
    GString *output;
    int status;
    double nanoseconds;
} CkRun;

void ck_run_clear(CkRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkRun, ck_run_clear)

/* Has `command` started, in its own folder or else in ours. */
bool ck_runner_ask(CkRunner *runner, const CkProc *command, GError **error);
/* Waits a little for its end, and sets `*ended`. `run` starts as {0}. */
bool ck_runner_poll(CkRunner *runner, CkRun *run, bool *ended, GError **error);
