#pragma once

#include "tune/log/selection.h"

/* `path` is NULL when no config was written. */
void ck_json_print_tune_config(const CkTally *tally, const CkSelection *selection,
                               const char *path);
