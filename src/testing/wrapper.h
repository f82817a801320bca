/* The process that ctest starts for each test, in the test's folder and environment. It adds the
 * user's arguments and a GPU, runs the real command, and ends as that did, for ctest to judge. */
#pragma once

#include "base/error.h"

/* `command` holds strings. Fails with the test's status, or dies of the signal that killed it. */
bool ck_test_wrap(const char *scratch, const char *name, const GPtrArray *command, GError **error);

/* Those of the user's `arguments` that go to a test with this command, borrowed. A test that is one
 * gtest case gets no filter, which would take the place of its own. */
GPtrArray *ck_test_arguments(const GPtrArray *command, const GPtrArray *arguments);
