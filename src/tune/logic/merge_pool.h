/* The solutions of a merge, in the order in which they came, found by value. */
#pragma once

#include "format/yaml.h"

typedef struct CkPooled CkPooled;
struct CkPooled {
    const CkYaml *node;
    const CkYaml *identity; /* one pointer for all that are equal */
    guint uses;
    guint position; /* in the output, once ck_pool_number has run */
    bool dropped;
    CkPooled *next_equal; /* private */
};

typedef struct CkPool CkPool;

/* Solutions that come in later are copied to `doc`. */
CkPool *ck_pool_new(CkYamlDoc *doc);
void ck_pool_free(CkPool *pool);

/* Adds a solution that lives as long as `doc`, even when an equal one is there. It counts as equal
 * to those that have the values of `settled`, apart from their number and name. */
CkPooled *ck_pool_add(CkPool *pool, const CkYaml *solution, const CkYaml *settled);
/* The first equal solution, or NULL. `scratch` is the document that `solution` is from. */
CkPooled *ck_pool_find(CkPool *pool, const CkYaml *solution, CkYamlDoc *scratch);
/* The same, or else a copy of this one. */
CkPooled *ck_pool_intern(CkPool *pool, const CkYaml *solution, CkYamlDoc *scratch);

/* Takes back a use. */
void ck_pool_release(CkPool *pool, CkPooled *solution);
/* Drops the solutions that have lost their last use. */
void ck_pool_sweep(CkPool *pool);

/* The nodes of the solutions that remain, which get their positions. */
GPtrArray *ck_pool_number(CkPool *pool);
