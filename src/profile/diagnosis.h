/* What limits a kernel, in words. docs/reference/profiling.md has the rules as a table. */
#pragma once

#include "profile/analysis.h"

/* From here on, bank conflicts for each access are worth a word. */
#define CK_NOTABLE_CONFLICTS 0.25

typedef struct {
    const char *bound; /* "memory", "compute", "lds", "latency" or "grid"; NULL when unknown */
    char *reason;      /* a sentence with the figures that show it */
    char *next;        /* what to look at, or to collect */
    GPtrArray *notes;  /* sentences on what else stands out */
    CkFigures figures;
} CkDiagnosis;

/* `launches` are of one shape. */
CkDiagnosis *ck_diagnose(const CkAnalysis *analysis, const CkHotKernel *launches);
void ck_diagnosis_free(CkDiagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkDiagnosis, ck_diagnosis_free)
