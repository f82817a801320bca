/* Gets a tuning's image, or its Tensile, to where the tasks run. */
#pragma once

#include "container/engine.h"
#include "tune/run/options.h"

/* The runtime that `image` is meant for: by its file name, else that of the engine. */
CkRuntime ck_tuning_image_runtime(const char *image, const char *engine);

/* Checks that what the options name is there and suits the runtime, and makes their paths
 * absolute. An image in the engine is pinned by its id. Writes nothing. */
bool ck_tuning_image_resolve(CkTuningOptions *options, GError **error);

/* Exports the image into the tuning's Image folder, once, if the tasks need it as a file. */
bool ck_tuning_image_stage(const CkTuning *tuning, CkTuningOptions *options, GError **error);

/* The image's id in this machine's engine, which loads the archive if it has not yet. */
char *ck_tuning_image_load(const CkTuning *tuning, const CkTuningOptions *options,
                           const CkEngine *engine, GError **error);
