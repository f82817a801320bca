/* The steps that clang's driver would run for one HIP file, as `-###` prints them: a pass for each
 * GPU, the tools that bundle their code, and last the host pass, which embeds the bundle. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define CK_PLAN_MAX_BYTES ((size_t)64 * 1024 * 1024)
enum {
    CK_PLAN_MAX_STEPS = 64
};

typedef struct {
    GPtrArray *arguments; /* of strings */
    bool is_pass;         /* the compiler proper, rather than a tool */
    uint64_t needs; /* a bit for each earlier step whose output it reads; 0 for the host pass */
} CkPassStep;

typedef struct {
    GArray *steps;     /* of CkPassStep, in the driver's order */
    GString *warnings; /* the driver's own, which come before those of any step */
} CkPassPlan;

/* NULL unless every line and step of `text` is understood, and the steps can run side by side.
 * `temporary` is the folder that the driver was given for its files. */
CkPassPlan *ck_pass_plan_parse(const char *text, const char *temporary);
void ck_pass_plan_free(CkPassPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkPassPlan, ck_pass_plan_free)

/* The id of a compilation unit is a hash of the driver's arguments, `-###` among them, and ends up
 * in the object. This takes the true one from `start`, the first step as the real command logs it,
 * up to its "-o". False when that differs from the plan's in anything else. */
bool ck_pass_plan_take_unit_id(CkPassPlan *plan, const char *start);

CkPassStep *ck_pass_plan_host(const CkPassPlan *plan);

/* The arguments in one line of `-###`: two strings or more. NULL for a line that is no step. */
GPtrArray *ck_pass_step_split(const char *line);

/* The argument after the last `option`, or NULL. */
const char *ck_pass_step_value(const CkPassStep *step, const char *option);
/* Replaces that argument, if there is one. */
void ck_pass_step_set_value(CkPassStep *step, const char *option, const char *value);
