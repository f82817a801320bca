/* Starting ctest on a tree's own test files, with ck's wrapper in front of every test's command.
 *
 * ctest has no option for that. So it starts in a scratch folder, whose test file redefines
 * add_test and then has ctest read the tree's. Nothing else about a test passes through ck. */
#pragma once

#include "base/proc.h"
#include "testing/test.h"

/* The hidden command: ck wrap-test SCRATCH NAME PROGRAM [ARG...] */
#define CK_WRAPPER_COMMAND "wrap-test"
enum {
    CK_WRAPPER_NAME_INDEX = 3,
};
/* In the scratch folder: ctest's own PATH, which a test's may differ from. */
#define CK_CTEST_PATH_FILE "path"
/* Set while ctest asks a program for its cases. */
#define CK_DISCOVERING_VARIABLE "CK_DISCOVERING_TESTS"

/* Some releases of ctest want a value after -U, and the others ignore one. */
#define CK_CTEST_UNION_VALUE "ON"

/* ctest's own options, as the user gave them. The arrays hold strings, and may be NULL. */
typedef struct {
    GPtrArray *selecting;      /* -R, -L and their like */
    bool selects_by_name;      /* some of those are about more than labels */
    GPtrArray *fixtures;       /* -FA, -FS and -FC */
    GPtrArray *running;        /* --repeat and the rest */
    const char *configuration; /* -C; may be NULL */
    const char *output_log;    /* -O, as it is in `running`; may be NULL */
    bool is_verbose;           /* ctest itself shows what tests print */
    bool may_select_nothing;   /* --no-tests=ignore */
} CkCtestOptions;

/* A new folder, for one start of ctest. Signals are held until it is freed, which removes it. */
typedef struct {
    char *dir;
} CkScratch;

CkScratch *ck_scratch_new(GError **error);
void ck_scratch_free(CkScratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkScratch, ck_scratch_free)
/* Also under --dry-run, which still has to ask ctest. */
bool ck_scratch_write(const CkScratch *scratch, const char *name, const char *text, GError **error);

/* The configuration that ctest is told to test, or NULL. */
const char *ck_ctest_configuration(const CkTree *tree, const CkCtestOptions *options);

/* A command that only lists, and leaves the tree's logs alone. The caller adds options. */
CkProc *ck_ctest_for_listing(const CkTree *tree, const CkCtestOptions *options,
                             const CkScratch *scratch, GError **error);
/* A command that runs tests. ctest reads `more_code` after the tree's files. */
CkProc *ck_ctest_for_running(const CkTree *tree, const CkCtestOptions *options,
                             const CkScratch *scratch, const char *more_code, GError **error);

/* Selects the tests with these `numbers` (of unsigned), or with NULL all, whatever a preset
 * selects. ctest adds their fixtures. */
bool ck_ctest_select(CkProc *ctest, const GArray *numbers, const CkScratch *scratch,
                     GError **error);

/* Appends a blank and `text` as one argument of a CMake command. */
void ck_cmake_append_argument(GString *code, const char *text);
