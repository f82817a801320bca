/* One job that failed, and where in the user's own code to look. */
#pragma once

#include "builder/diagnostics.h"

typedef struct {
    char *build_dir; /* where its relative paths start */
    char *root;      /* the project's; may be NULL */
    char *output;    /* as ninja names it */
    char *source;    /* of a compile, absolute; else NULL */
    bool links;
    CkDiagnostics *diagnostics;
} CkFailure;

/* From the two lines with which ninja reports it: "FAILED: OUTPUT...", and the command. */
CkFailure *ck_failure_new(const char *build_dir, const char *root, const char *report,
                          const char *command);
void ck_failure_free(CkFailure *failure);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkFailure, ck_failure_free)

/* NULL when the first error names no source line. */
const CkDiagnostic *ck_failure_first_error(const CkFailure *failure);

/* The absolute path of a remark's file. The caller frees it. */
char *ck_failure_path(const CkFailure *failure, const CkRemark *remark);

/* The user's lines that led to `error`, of borrowed CkRemark: the one nearest to it, and then the
 * one where it all began. There may be fewer. */
GPtrArray *ck_failure_origins(const CkFailure *failure, const CkDiagnostic *error);
