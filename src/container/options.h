/* The options of `ck start` that a container is made with, each one string "--KEY=VALUE". */
#pragma once

#include "base/error.h"

#define CK_DEFAULT_IMAGE "rocm/composable_kernel:ck_ub24.04_rocm7.0.1"

/* The values of those with this key. The caller frees the array. */
GPtrArray *ck_options_values(const GPtrArray *options, const char *key);
/* The last of them, or NULL. */
const char *ck_options_value(const GPtrArray *options, const char *key);
/* The image that they name, else the default. */
const char *ck_options_image(const GPtrArray *options);

/* The "NAME" or "NAME=value" of an --env; NULL for any other option. */
const char *ck_option_variable(const char *option);
bool ck_option_is_repeatable(const char *option);

/* Whether one of `options` sets what `option` sets, to any value. */
bool ck_options_set_same(const GPtrArray *options, const char *option);

/* An image, network or list of GPUs takes the place of an earlier one. The source of a mount may
 * be missing, unless `must_exist`. */
bool ck_options_add(GPtrArray *options, const char *key, const char *value, bool must_exist,
                    GError **error);

/* What the engine arguments give to an option of `run` such as "--ipc": "" when it has no value,
 * NULL when it is not among them. */
const char *ck_options_engine_value(const GPtrArray *options, const char *flag);

/* A copy with "..." for the value of each variable, which may be a secret. */
char *ck_option_for_display(const char *option);
GPtrArray *ck_options_for_display(const GPtrArray *options);
/* The same, but engine arguments stay whole. */
GPtrArray *ck_options_for_label(const GPtrArray *options);
