/* Reading how tests ended from what ctest prints, which unlike its reports is there as they end. */
#pragma once

#include "testing/results.h"
#include "testing/test.h"

typedef enum {
    CK_CTEST_PROGRESS, /* a test starts or ends */
    CK_CTEST_OUTPUT,   /* what the test `failed` printed */
    CK_CTEST_MESSAGE,  /* ctest's own */
    CK_CTEST_CHATTER,  /* its heading and its summary, for which ck has its own */
} CkCtestLine;

typedef struct {
    GPtrArray *results;   /* borrowed; of CkTestResult, the latest of each test that has ended */
    CkTestResult *failed; /* the one whose output comes now, or NULL */
    bool in_summary;

    GHashTable *tests; /* private: by ctest's number */
} CkCtestReader;

CkCtestReader *ck_ctest_reader_new(GPtrArray *results);
void ck_ctest_reader_free(CkCtestReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkCtestReader, ck_ctest_reader_free)

/* Says that `test` is to run, and has this number in ctest's lines. */
void ck_ctest_reader_expect(CkCtestReader *reader, const CkTest *test, unsigned number);

CkCtestLine ck_ctest_read_line(CkCtestReader *reader, const char *line);
