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

/* It borrows from `tally` and `template`. `logic` holds paths, and a `top` of 0 keeps all. */
CkSelection *ck_selection_new(const CkTally *tally, CkYamlDoc *template, const GPtrArray *logic,
                              guint top, GError **error);
void ck_selection_free(CkSelection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkSelection, ck_selection_free)
