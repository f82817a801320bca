/* What ninja prints: counted, written to the build log without colours, and shown. */
#pragma once

#include "base/fd.h"
#include "builder/failure_report.h"
#include "tree/cmake_output.h"

/* The NINJA_STATUS that this reads. The time is taken out of each line again. */
#define CK_NINJA_STATUS_FORMAT "[%f/%t] %e "
/* A longer line is broken. */
#define CK_NINJA_MAX_LINE ((size_t)64 * 1024 * 1024)

typedef struct {
    unsigned done;
    unsigned total;
    unsigned finished; /* `done` starts again after CMake has run */
    unsigned failed;
    unsigned surely_failed; /* those of them that cannot be of a ninja within a job */
    char *unknown_target;
    bool expects_cancelled; /* set it to have the reports of cancelled launchers left out */
    bool strips_colour;
    CkFailureReports *reports;

    const CkNinjaRequest *request; /* private from here on */
    bool shows_commands;
    bool shows_status;
    bool after_status;
    bool in_cmake; /* which ninja runs again */
    char *cmakes_last_line;
    CkCmakeLines cmake_lines;
    double last_seconds; /* of ninja's last status; negative before a job has had one */
    unsigned last_done;
    unsigned counted;     /* of `finished`, since `done` last started again */
    bool has_console_job; /* one has started, and what it prints comes between ninja's lines */
    unsigned inner_done;  /* the last status of a ninja within a job */
    unsigned inner_total;
    CkFd log;
    GString *unfinished;
    char *overwritten; /* on a terminal: the last status, while no line break has followed it */
    bool overwritten_is_taken;
    unsigned overwritten_done;
    GPtrArray *held;
    char *heading; /* a status line that is shown only if its job has something to say */
    GString *for_log;
    GString *for_view;
} CkNinjaOutput;

/* Takes `log`, which may be -1. The rest is borrowed. */
CkNinjaOutput *ck_ninja_output_new(const CkTree *tree, const CkNinjaRequest *request, CkFd log);
void ck_ninja_output_free(CkNinjaOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkNinjaOutput, ck_ninja_output_free)

/* Call before each further run of ninja. The counts of jobs go on. */
void ck_ninja_output_start(CkNinjaOutput *output);
void ck_ninja_output_feed(CkNinjaOutput *output, const char *bytes, size_t length);
/* Call when ninja has been silent for a while. */
void ck_ninja_output_rest(CkNinjaOutput *output);
/* Passes on whatever it still holds. */
void ck_ninja_output_finish(CkNinjaOutput *output);
