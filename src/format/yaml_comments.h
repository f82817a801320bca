/* Writes a changed YAML file with the comments that it had. */
#pragma once

#include "format/yaml.h"

/* `root` as YAML. `original` is the text that its nodes with a line were read from, and `name` that
 * file's. A comment stays beside its value; one that had its own line, or whose value is gone,
 * stands above the next value that is left. Fails if a comment cannot be kept. */
GBytes *ck_yaml_rewrite(const CkYaml *root, GBytes *original, const char *name, GError **error);
