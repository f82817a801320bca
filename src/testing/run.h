/* Running tests that are built: one by itself, on ck's own terminal, or many through ctest. */
#pragma once

#include "base/proc.h"
#include "testing/list.h"
#include "testing/results.h"

typedef struct {
    const CkTree *tree;
    const GPtrArray *tests;                 /* of CkTest */
    const GPtrArray *arguments;             /* strings, for each test */
    bool by_name;                           /* the user named one test, and wants to see it run */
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

/* The seconds that `test` may take; 0 for no limit. */
double ck_test_timeout(const CkTestRun *run, const CkTest *test);

/* Those of the user's arguments that are for `test`, borrowed. A fixture gets none. A test that is
 * one gtest case gets no filter, which would take the place of its own. */
GPtrArray *ck_test_arguments(const CkTestRun *run, const CkTest *test);
