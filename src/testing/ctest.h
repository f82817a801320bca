/* Many tests through ctest, which orders them, keeps their fixtures and locks, and judges them.
 * It is given a test file of ck's making, in which each test has ck's arguments and a GPU. */
#pragma once

#include "testing/run.h"

typedef struct {
    const CkTestRun *run;
    const char *scratch;   /* an empty folder */
    const GPtrArray *gpus; /* of CkGpu */
    bool pins;             /* each test is to see just one of them */
} CkCtestRun;

/* `ctest` has no arguments yet. Fails with its status. */
bool ck_ctest_run(const CkCtestRun *request, CkProc *ctest, GPtrArray *results, GError **error);

/* Follows what ctest prints. Starts as {tests, results}. */
typedef struct {
    const GPtrArray *tests; /* of CkTest, in the order of the test file */
    GPtrArray *results;
    CkTestResult *printing; /* the failure whose output comes now */
    bool finished;
} CkCtestReader;

/* False for a line that people need not see. */
bool ck_ctest_read_line(CkCtestReader *reader, const char *line);
