/* A config whose problems lend their search spaces to other problem types and sizes. */
#pragma once

#include "tune/log/gemm.h"

/* Checks that it has GEMM problems. Its groups need no sizes. */
CkYamlDoc *ck_template_load(const char *path, GError **error);

/* The problem whose type is most like the call's. */
const CkYaml *ck_template_choose(const CkYamlDoc *template, const CkGemmType *call);

/* That problem's type, changed as far as its kernels need to run the call. New nodes belong to
 * `template`. */
const CkYaml *ck_template_adapt_type(CkYamlDoc *template, const CkYaml *problem,
                                     const CkGemmType *call);

/* A problem of that adapted `type` with the groups of `problem`, and `sizes` in each. */
const CkYaml *ck_template_fill(CkYamlDoc *template, const CkYaml *problem, const CkYaml *type,
                               const CkYaml *sizes);
