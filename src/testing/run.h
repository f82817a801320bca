/* Running tests that are built. ctest orders, starts and judges them. */
#pragma once

#include "testing/ctest.h"
#include "testing/results.h"

typedef struct {
    const CkTree *tree;
    const CkCtestOptions *ctest;
    const GPtrArray *known;     /* of CkTest: all that ctest lists */
    const GPtrArray *tests;     /* of CkTest: those to run, with their fixtures */
    const CkTest *shown;        /* the one whose output appears as it comes; may be NULL */
    const GPtrArray *arguments; /* strings, for each test */
    const char *gtest_filter;   /* the one among them; may be NULL */
    const GPtrArray *launcher;  /* strings, to go in front of each test */
    const GPtrArray *debugger;  /* strings, to go between that and the one test; may be NULL */

    double timeout;                         /* seconds for each test; 0 for none */
    bool timeout_is_default;                /* a test's own TIMEOUT is stronger */
    unsigned parallel;                      /* tests at once; 0 for one on each GPU */
    bool to_stderr;                         /* keep stdout free */
    void (*show)(int fd, const char *line); /* ctest's progress, and what failed tests printed */
} CkTestRun;

/* Adds to `results` (of CkTestResult) each test that ended, also after an interrupt. A failure has
 * the status of the one test, or ctest's. A gtest filter that matches nothing is a failure too.
 * --dry-run prints each test's command. */
bool ck_tests_run(const CkTestRun *run, GPtrArray *results, GError **error);
