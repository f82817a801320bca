/* A tuning config, checked and laid out as the groups that tasks are cut from. */
#pragma once

#include "format/yaml.h"

typedef struct {
    const CkYaml *node; /* NULL stands for Tensile's default sizes */
    double sizes;       /* that it expands to; 0 for MinStride, which governs all the others */
} CkSizeEntry;

typedef struct {
    guint problem;
    guint number; /* among its problem's groups */
    const CkYaml *problem_type;
    const CkYaml *node; /* NULL stands for the default group of a problem that has none */
    GArray *entries;    /* of CkSizeEntry */
    double kernels;
} CkConfigGroup;

typedef struct {
    CkYamlDoc *doc;
    GArray *groups; /* of CkConfigGroup, never empty */
} CkConfig;

/* Takes `doc`, also when it fails. */
CkConfig *ck_config_new(CkYamlDoc *doc, GError **error);
void ck_config_free(CkConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkConfig, ck_config_free)

/* The config with only this group, as `node` has it, and `sizes` as its ProblemSizes. New nodes go
 * to `doc`. */
const CkYaml *ck_config_cut(const CkConfig *config, const CkConfigGroup *group, const CkYaml *node,
                            const CkYaml *sizes, CkYamlDoc *doc);
