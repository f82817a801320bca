/* Names of one kind, each with the compile time that it cost. Times are in microseconds. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    CK_PASS_HOST,
    CK_PASS_DEVICE,
    CK_PASS_COUNT,
    CK_PASS_BOTH = CK_PASS_COUNT,
} CkPass;

/* "host", "device", NULL */
extern const char *const ck_pass_names[];

typedef struct {
    uint64_t count;
    uint64_t self_us;     /* less whatever of the same ranking is nested inside */
    uint64_t total_us;    /* with all that is nested inside; recursion counts once */
    uint64_t template_us; /* of a file: the part covered by instantiations */
    uint64_t traces;      /* that have it */
    uint64_t recursions;  /* of a family: how many of `count` lie deep in a chain of its own */
} CkCost;

typedef struct CkRanked CkRanked;
struct CkRanked {
    char *name;
    CkCost costs[CK_PASS_COUNT];

    /* These mean something only while one trace is being read. */
    CkRanked *family;
    uint64_t covered_until;
};

typedef struct {
    GPtrArray *entries; /* of CkRanked */
    GHashTable *index;  /* the same by name; it owns the names */
    size_t bytes;       /* that the entries take */
} CkRanking;

typedef enum {
    CK_ORDER_SELF,
    CK_ORDER_TOTAL,
    CK_ORDER_COUNT,
} CkRankOrder;

void ck_ranking_init(CkRanking *ranking);
void ck_ranking_clear(CkRanking *ranking);

/* The entry for `name`, added if it is new. */
CkRanked *ck_ranking_entry(CkRanking *ranking, const char *name);
/* NULL when there is none. */
const CkRanked *ck_ranking_find(const CkRanking *ranking, const char *name);

/* Adds the costs of `from` in one pass, or in both, to the entry for `name`. */
void ck_ranking_add(CkRanking *ranking, const char *name, const CkRanked *from, CkPass pass);
/* Forgets the half of the entries with the least total time. */
void ck_ranking_halve(CkRanking *ranking);

/* At most `limit` of the entries (const CkRanked), costliest first. The caller frees the array. */
GPtrArray *ck_ranking_top(const CkRanking *ranking, CkRankOrder order, guint limit);

/* The cost in one pass, or in both. A NULL entry costs nothing. */
CkCost ck_ranked_cost(const CkRanked *entry, CkPass pass);
CkCost ck_ranking_cost(const CkRanking *ranking, CkPass pass);
