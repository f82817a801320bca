/* One run of ninja in a build tree, within a budget of memory. docs/reference/scheduling.md has the
 * rules. */
#pragma once

#include "builder/failure.h"
#include "sched/report.h"
#include "tree/tree.h"

typedef struct CkNinjaResult CkNinjaResult;

/* How a build is shown. */
typedef struct {
    /* Some lines of the build's output, each with its line break. */
    void (*write)(int fd, const char *text);
    /* Called several times a second, in place of a line for each job. NULL gives those lines. */
    void (*progress)(const CkSchedProgress *progress);
    /* Called before ck stops for Ctrl-Z. May be NULL. */
    void (*suspend)(void);
    /* Called last, with the result if the build succeeded and else with NULL. May be NULL. */
    void (*finish)(const CkNinjaResult *result);
    /* The lines to show at `fd` for a failed compile, which the caller frees. For `short_errors`.
     */
    char *(*digest)(int fd, const CkFailure *failure);
} CkBuildView;

typedef struct {
    const GPtrArray
        *arguments;          /* strings: targets and further ninja options, in order; may be NULL */
    unsigned jobs;           /* the most at once; 0 for the CPU count */
    uint64_t memory;         /* the budget in bytes; 0 for what is available */
    bool passes_in_turn;     /* never run a file's passes side by side */
    bool verbose;            /* show whole commands */
    bool short_errors;       /* a digest in place of what a failed compile printed */
    bool to_stderr;          /* keep stdout free, as for --json */
    bool quiet_when_idle;    /* leave out "ninja: no work to do." */
    bool continues_log;      /* add to the build log, for a command's second run of ninja */
    const CkBuildView *view; /* NULL for plain lines */
} CkNinjaRequest;

struct CkNinjaResult {
    int status;        /* ninja's */
    bool scheduled;    /* false in a tree whose compilers do not run through ck */
    unsigned jobs;     /* the most that were allowed at once */
    unsigned jobs_due; /* those that ninja would have run without its -n */
    unsigned jobs_done;
    unsigned jobs_failed;
    double seconds;
    uint64_t memory_budget;
    CkSchedReport costs;
    char *unknown_target; /* the one that ninja refused, or NULL */
    GPtrArray *failures;  /* of CkFailure; NULL if ninja did not run */
    bool shortened;       /* only the log has all that they printed */
    unsigned repeats;     /* those that were not shown, for having an earlier one's error */
};

void ck_ninja_result_clear(CkNinjaResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkNinjaResult, ck_ninja_result_clear)

/* Builds, and writes CK_TREE_BUILD_LOG as it goes. The caller holds the tree's lock. `result`
 * starts as {0} and is filled after a failure too, when the error has ninja's status. --dry-run
 * prints the command. */
bool ck_ninja_build(CkTree *tree, const CkNinjaRequest *request, CkNinjaResult *result,
                    GError **error);

/* Those of ninja's arguments that are neither options nor their values, as borrowed strings. */
GPtrArray *ck_ninja_targets_among(const GPtrArray *arguments);

/* Has ninja run CMake if the project has changed. The request's arguments are left out, and nothing
 * happens under --dry-run. The caller holds the lock. */
bool ck_ninja_regenerate(CkTree *tree, const CkNinjaRequest *request, GError **error);
