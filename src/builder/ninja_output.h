/* What ninja prints: counted, written to the build log without colours, and shown. */
#pragma once

#include "base/fd.h"
#include "builder/failure_report.h"
#include "tree/cmake_output.h"

/* The NINJA_STATUS that this reads. */
#define CK_NINJA_STATUS_FORMAT "[%f/%t] "
/* A longer line is broken. */
#define CK_NINJA_MAX_LINE ((size_t)64 * 1024 * 1024)

typedef struct {
    unsigned done;
    unsigned total;
    unsigned finished; /* `done` starts again after CMake has run */
    unsigned failed;
    char *unknown_target;
    bool expects_cancelled; /* set it to have the reports of cancelled launchers left out */
    bool strips_colour;
    CkFailureReports *reports;

    const CkNinjaRequest *request; /* private from here on */
    bool shows_commands;
    bool shows_status;
    bool after_status;
    bool in_cmake; /* which ninja runs again */
    CkCmakeLines cmake_lines;
    unsigned inner_done; /* the last status of a ninja within a job */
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

void ck_ninja_output_feed(CkNinjaOutput *output, const char *bytes, size_t length);
/* Call when ninja has been silent for a while. */
void ck_ninja_output_rest(CkNinjaOutput *output);
/* Passes on whatever it still holds. */
void ck_ninja_output_finish(CkNinjaOutput *output);
