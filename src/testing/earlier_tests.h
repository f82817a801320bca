/* The tests of a tree at a ref, to tell which of the user's are new or run differently. */
#pragma once

#include "reftree/difference.h"
#include "testing/test.h"

typedef struct CkEarlierTests CkEarlierTests;

CkEarlierTests *ck_earlier_tests_read(const CkDifference *difference, GError **error);
void ck_earlier_tests_free(CkEarlierTests *earlier);

/* How `test` differs, as "the test is new"; NULL when it does not. */
const char *ck_earlier_tests_reason(const CkEarlierTests *earlier, const CkTest *test);
