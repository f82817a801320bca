/* The file of `ck test --junit`. A CI system reads it whatever ck's status was, so it must never be
 * that of an earlier run, nor hold only passes after a failure. Without the option, and with
 * --list or --dry-run, these do nothing. */
#pragma once

#include "cli/context.h"

/* Call first. Fails, and leaves the file alone, if it is anything but an earlier report. */
bool ck_test_junit_discard(const CkContext *context, GError **error);

/* A report that cannot be written should fail now, not after hours of tests. */
bool ck_test_junit_check(const CkContext *context, GError **error);

/* `results` are of CkTestResult. `failure` is the command's, or NULL; it is reported as an error
 * unless it only says that some of `results` failed. */
bool ck_test_junit_write(const CkContext *context, const GPtrArray *results, const GError *failure,
                         GError **error);

/* Call last, after a failure: reports it, unless the run has written its own report. */
void ck_test_junit_ensure(const CkContext *context, const GError *failure);
