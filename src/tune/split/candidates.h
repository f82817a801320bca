/* A group's candidate kernels are the product of its parameters' lists. Parts of that product are
 * again groups, with shorter lists. */
#pragma once

#include "format/yaml.h"

/* The most parts that a group, which may be NULL, can be cut into. */
double ck_candidates_most_parts(const CkYaml *group);

/* `parts` groups (const CkYaml) of about equal size, which hold each candidate once; fewer when the
 * lists do not allow that many. New nodes go to `doc`. */
GPtrArray *ck_candidates_cut(CkYamlDoc *doc, const CkYaml *group, guint parts);
