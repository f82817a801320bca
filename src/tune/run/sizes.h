/* The sizes that a task was to tune, against those in its logic. Tensile leaves a size out, and
 * still succeeds, when no kernel could run it. A size is written "[64, 64, 1, 64]", without its
 * leading dimensions, which Tensile may raise. */
#pragma once

#include "format/yaml.h"
#include "tune/logic/logic.h"

/* An empty set of sizes. */
GHashTable *ck_sizes_new(void);
/* Those that a task has a result for, by its `logic` and its folder of `results`. */
void ck_sizes_add_results(GHashTable *sizes, const CkLogic *logic, const char *results);

/* The sizes of `config`, a task's, that have no result. Sizes that the config only implies, and
 * results that `logic` has no table for, come from Tensile's work files in `results`; where those
 * are gone, the `earlier` answer (or NULL) holds. */
GPtrArray *ck_sizes_missing(const CkYaml *config, const CkLogic *logic, const char *results,
                            const GPtrArray *earlier);
