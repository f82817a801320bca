/* The errors in what clang, gcc or nvcc printed for one file. Warnings are passed over. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    CK_DIAGNOSTICS_MAX_ERRORS = 100,  /* further ones are only counted */
    CK_DIAGNOSTICS_MAX_REMARKS = 128, /* in each list of an error; the last is always kept */
    CK_DIAGNOSTICS_MAX_LINE = 65536,  /* bytes; of a longer line, the middle is dropped */
};

/* One thing that the compiler said about one place. */
typedef struct {
    char *file; /* as the compiler spelled it; NULL when it named none */
    unsigned line;
    unsigned column; /* 0 when it gave none */
    char *message;
    char *code;  /* the source line that it quoted, or NULL */
    char *caret; /* what it drew under that, or NULL */
} CkRemark;

typedef struct {
    CkRemark said;
    /* Of CkRemark. */
    GPtrArray *steps;    /* the instantiations, calls and macros that led here, innermost first */
    GPtrArray *includes; /* how its file was included, innermost first */
    GPtrArray *notes;    /* the rest, such as candidates and values */
} CkDiagnostic;

/* The same text for errors with one cause, as when two sources include one bad header. The caller
 * frees it. */
char *ck_diagnostic_cause(const CkDiagnostic *error);

typedef struct CkDiagnostics CkDiagnostics;

CkDiagnostics *ck_diagnostics_new(void);
void ck_diagnostics_free(CkDiagnostics *diagnostics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkDiagnostics, ck_diagnostics_free)

/* `line` has neither colours nor a line break. */
void ck_diagnostics_read(CkDiagnostics *diagnostics, const char *line);

/* Of CkDiagnostic, in order, each with a file. One that several passes report is there once. */
const GPtrArray *ck_diagnostics_errors(const CkDiagnostics *diagnostics);
/* How many there were, beyond the limit too. */
unsigned ck_diagnostics_count(const CkDiagnostics *diagnostics);
/* The first line that tells of an error but names no source line, as a linker's; or NULL. */
const char *ck_diagnostics_complaint(const CkDiagnostics *diagnostics);
/* Whether no error with a place comes before that, so that a digest would miss the first. */
bool ck_diagnostics_start_with_complaint(const CkDiagnostics *diagnostics);
