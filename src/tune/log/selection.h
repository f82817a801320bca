/* Which of a tally's sizes to tune, as the problems of a config. */
#pragma once

#include "tune/log/tally.h"

typedef struct {
    const CkShape *shape; /* of those with this size, the one with most calls */
    guint problem;
    uint64_t calls;
    double work;
} CkChosenSize;

typedef struct {
    const CkYaml *type;
    const CkYaml *source; /* the template's problem */
    char *name;           /* of the type, for people */
    bool is_borrowed;     /* the search space was written for another input type */
    GArray *sizes;        /* of CkChosenSize, most work first */
    uint64_t calls;
    double work;
} CkChosenProblem;

typedef struct {
    guint sizes;
    uint64_t calls;
    double work;
} CkShareOfLog;

typedef struct {
    GPtrArray *problems; /* of CkChosenProblem, by their heaviest sizes; may be empty */
    CkShareOfLog chosen;
    CkShareOfLog known;      /* left out, since the logic files have them */
    CkShareOfLog beyond_top; /* and for their little work */
} CkSelection;

typedef struct {
    const GPtrArray *logic; /* paths of the files and folders whose sizes are left out */
    int64_t cu_count;       /* of the GPU; 0 leaves it to the template */
    int64_t top;            /* 0 keeps all */
} CkSelectionOptions;

/* It borrows from `tally`, which must have refused the template's lacking instructions, and from
 * `template`. */
CkSelection *ck_selection_new(const CkTally *tally, CkYamlDoc *template,
                              const CkSelectionOptions *options, GError **error);
void ck_selection_free(CkSelection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkSelection, ck_selection_free)
