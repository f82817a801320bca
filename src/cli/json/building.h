/* What `ck configure` and `ck build` print with --json. */
#pragma once

#include "builder/ninja.h"

/* Of CkPreset. */
void ck_json_print_presets(const GPtrArray *presets);
void ck_json_print_configured(const CkTree *tree);
/* Of strings. */
void ck_json_print_targets(const GPtrArray *targets);
void ck_json_print_build(const CkNinjaResult *result);
