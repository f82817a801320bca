/* What configuring a tree is going to do. Making the plan changes nothing. */
#pragma once

#include "tree/choices.h"
#include "tree/configure_values.h"

/* What an attempt just before has shown: the tree is for this vendor, not for the one assumed. */
typedef struct {
    bool applies;
    CkVendor vendor;
} CkVendorCorrection;

typedef struct {
    CkProc *cmake;      /* less the scripts for -C that ck has yet to write */
    CkChoices *choices; /* as they are to be saved */
    CkPreset *preset;   /* may be NULL */
    CkValues values;
    GPtrArray *kept;     /* the defines from an earlier cache that go through a script */
    GPtrArray *optional; /* the defines of ck's that the project need not read */
    bool keeps_cache;
    const char *change;  /* what makes the cache start afresh, as "compiler"; may be NULL */
    bool assumes_vendor; /* so that what CMake enables may prove it wrong */
    char *cache_program; /* may be NULL */
} CkConfigurePlan;

void ck_configure_plan_clear(CkConfigurePlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkConfigurePlan, ck_configure_plan_clear)

/* `plan` starts as {0}. */
bool ck_configure_plan_make(const CkTree *tree, const CkConfigureRequest *request,
                            CkVendorCorrection correction, CkConfigurePlan *plan, GError **error);
