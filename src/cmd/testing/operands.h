/* What is left of `ck test`'s line after its own options: names, ctest's options, and the tests'.
 */
#pragma once

#include "cli/args.h"
#include "testing/ctest.h"

/* Each array holds strings. */
typedef struct {
    GPtrArray *before_dashes; /* names and arguments, which only the tree's tests can tell apart */
    const char *first_name;   /* may be NULL */
    GPtrArray *arguments;     /* those after --, and the one for --filter */
    const char *gtest_filter; /* the last one in either; may be NULL */
    CkCtestOptions ctest;
    bool lists; /* --list, or ctest's -N */
} CkTestOperands;

/* `operands` starts as {0}. */
bool ck_test_operands_read(const CkArgs *args, CkTestOperands *operands, GError **error);
void ck_test_operands_clear(CkTestOperands *operands);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkTestOperands, ck_test_operands_clear)

/* ck's own and those of ctest that it takes, as strings. */
GPtrArray *ck_test_long_options(const CkArgs *args);
