/* A config whose problems lend their search spaces to other problem types and sizes. */
#pragma once

#include "tune/log/gemm.h"

/* Checks that it has GEMM problems. Its groups need no sizes. */
CkYamlDoc *ck_template_load(const char *path, GError **error);

/* From its LibraryLogic. NULL, or 0, when that does not say. */
const char *ck_template_architecture(const CkYamlDoc *template);
int64_t ck_template_cu_count(const CkYamlDoc *template);

/* A bit for each ck_gemm_instruction_type that no problem's search space can give a kernel. */
unsigned ck_template_lacking_instructions(const CkYamlDoc *template);
/* Whether 8-bit floats get the names that TensileLite has for gfx942's encoding. */
bool ck_template_wants_fnuz(const CkYamlDoc *template, bool is_for_hipblaslt);

/* The problem whose type is most like the call's, whose instructions must not be lacking. */
const CkYaml *ck_template_choose(const CkYamlDoc *template, const CkGemmType *call);

/* That problem's type, changed as far as its kernels need to run the call. New nodes belong to
 * `template`. */
const CkYaml *ck_template_adapt_type(CkYamlDoc *template, const CkYaml *problem,
                                     const CkGemmType *call, bool fnuz);

/* A problem of that adapted `type` with the groups of `problem`, and `sizes` in each. */
const CkYaml *ck_template_fill(CkYamlDoc *template, const CkYaml *problem, const CkYaml *type,
                               const CkYaml *sizes);
