/* The jobs that a running ninja has yet to finish, by the times of files, as ninja judges them. */
#pragma once

#include "graph/deps_log.h"
#include "sched/history.h"

typedef struct {
    const char *build_dir;
    GPtrArray *targets; /* of strings; none stands for `all` */
    CkManifest *manifest;
    CkDepsLog *deps;
    const CkHistory *history;
    GHashTable *log_before; /* ck_ninja_log_read, from before ninja started */
} CkRemainingQuery;

/* Times are in seconds, and are those of each job's last run, less what it has run now. */
typedef struct {
    unsigned jobs;
    unsigned untimed; /* those of them that have never run */
    double seconds;
    double longest_chain;   /* of jobs that wait for each other */
    double longest_overrun; /* of a running job, beyond its time */
} CkRemaining;

/* `running` holds CkJobCost. With `everything`, no job counts as up to date until it has run. */
CkRemaining ck_remaining_find(const CkRemainingQuery *query, const GArray *running,
                              bool everything);
