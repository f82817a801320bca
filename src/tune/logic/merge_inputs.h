/* Finds the logic files that the inputs of a merge stand for. */
#pragma once

#include "base/error.h"

/* Where, in its output folder, Tensile leaves logic files. */
#define CK_TUNE_LOGIC_DIR "3_LibraryLogic"

bool ck_is_yaml_name(const char *name);

/* Their paths, in order; see ck_merge. The search through subfolders leaves out `output`. */
GPtrArray *ck_merge_find_inputs(const GPtrArray *inputs, const char *output, GError **error);
