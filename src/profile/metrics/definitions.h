/* rocprof-compute's metric definitions: a folder of YAML files for one architecture. */
#pragma once

#include "profile/metrics/metrics.h"

#define CK_MAX_METRIC_REPEATS 4096
#define CK_MAX_TABLE_COLUMNS 64

/* The folder for `arch` among those in `parent`, or NULL. Some serve a family, as gfx115x does. */
char *ck_definitions_folder(const char *parent, const char *arch);
bool ck_definitions_are_for(const char *folder_name, const char *arch);

/* The names of the definition files in `dir`. */
GPtrArray *ck_definitions_list(const char *dir, GError **error);

/* What the profiler that these files belong to divides by, unless told otherwise. */
CkNormalization ck_definitions_normalization(const char *dir);

/* Adds the tables that `metrics` asks for. */
bool ck_definitions_load(const char *dir, CkMetrics *metrics, GError **error);
