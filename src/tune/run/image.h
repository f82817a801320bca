/* Gets a run's image, or its Tensile, to where the tasks run. */
#pragma once

#include "container/engine.h"
#include "tune/run/options.h"

/* The runtime that `image` is meant for: by its file name, else that of the engine. */
CkRuntime ck_run_image_runtime(const char *image, const char *engine);

/* Checks that what the options name is there and suits the runtime, and makes their paths
 * absolute. An image in the engine is pinned by its id. Writes nothing. */
bool ck_run_image_resolve(CkRunOptions *options, GError **error);

/* Exports the image into the run's Image folder, once, if the tasks need it as a file. */
bool ck_run_image_stage(const CkTuneRun *run, CkRunOptions *options, GError **error);

/* The image's id in this machine's engine, which loads the archive if it has not yet. */
char *ck_run_image_load(const CkTuneRun *run, const CkRunOptions *options, const CkEngine *engine,
                        GError **error);
