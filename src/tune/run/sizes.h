/* The sizes that a task was to tune, against those in its logic. Tensile leaves a size out, and
 * still succeeds, when no kernel could run it. A size is written "[64, 64, 1, 64]", without its
 * leading dimensions, which Tensile may raise. */
#pragma once

#include "format/yaml.h"
#include "tune/logic/logic.h"

/* An empty set of sizes. */
GHashTable *ck_sizes_new(void);

/* The sizes of `config`, a task's, that have no result. `earlier` is the last answer, or NULL for a
 * task that has just ended: only then are results that `logic` has no row for read from Tensile's
 * work files in `results`. Sizes that the config only implies come from there too; where those are
 * gone, the `earlier` answer holds. */
GPtrArray *ck_sizes_missing(const CkYaml *config, const CkLogic *logic, const char *results,
                            const GPtrArray *earlier);

/* Adds the sizes that have a result in a task for which that gave `missing`. */
void ck_sizes_add_results(GHashTable *sizes, const CkYaml *config, const CkLogic *logic,
                          const char *results, const GPtrArray *missing);
