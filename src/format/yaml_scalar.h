/* The syntax of YAML 1.1's scalars, as PyYAML reads them. */
#pragma once

#include "format/yaml.h"

/* The type of a scalar written with no quotes and no tag. */
CkYamlType ck_yaml_resolve(const char *text);

/* For text that resolves to that type. An integer beyond 64 bits gives false. */
bool ck_yaml_spelled_int(const char *text, int64_t *value);
double ck_yaml_spelled_number(const char *text, CkYamlType type);

/* The standard tag that stands for a type. */
const char *ck_yaml_tag(CkYamlType type);
