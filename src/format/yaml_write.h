/* Writes a tree as YAML that reads back to the same values. Scalars keep their text and
 * collections their style; aliases are written out in full. */
#pragma once

#include "format/yaml.h"

/* Appends one document, which ends with a line break. */
void ck_yaml_append(GString *text, const CkYaml *root);
/* The same, with no line broken for its length. */
void ck_yaml_append_unwrapped(GString *text, const CkYaml *root);
