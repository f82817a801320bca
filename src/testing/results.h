/* How tests ended, and the files that keep it. */
#pragma once

#include "testing/test.h"

#define CK_TEST_SKIP_STATUS 77

typedef enum {
    CK_TEST_PASSED,
    CK_TEST_FAILED,
    CK_TEST_SKIPPED,
    CK_TEST_TIMEOUT,
} CkTestStatus;

typedef struct {
    char *name;
    CkTestStatus status;
    double seconds;
    char *detail;       /* "status 3", "Exception: SegFault"; may be NULL */
    GString *output;    /* of a failure, the last MiB or two; else empty */
    bool ran_no_case;   /* ctest passed it, but a gtest filter had left it nothing to do */
    const CkTest *test; /* borrowed; NULL in a result from an earlier run */
} CkTestResult;

/* "passed", "failed", "skipped" or "timeout". */
const char *ck_test_status_name(CkTestStatus status);
bool ck_test_status_is_failure(CkTestStatus status);

/* An array that owns its CkTestResult. */
GPtrArray *ck_test_results_new(void);
CkTestResult *ck_test_results_add(GPtrArray *results, const char *name, CkTestStatus status,
                                  double seconds);
unsigned ck_test_results_count(const GPtrArray *results, CkTestStatus status);

/* The latest result of each test that ever ran in the tree; empty when none did. */
GPtrArray *ck_test_results_load(const char *build_dir, GError **error);
/* Brings those up to date. Of a `partial` run, only failures replace an earlier result. */
bool ck_test_results_remember(const GPtrArray *results, bool partial, const char *build_dir,
                              GError **error);

/* A `problem`, which may be NULL, kept the run from its end. It becomes a case with an error. */
bool ck_test_results_write_junit(const GPtrArray *results, const char *suite, const char *problem,
                                 const char *path, GError **error);
