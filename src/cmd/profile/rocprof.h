/* What the subcommands of `ck rocprof` share. */
#pragma once

#include "cli/context.h"
#include "profile/collect/places.h"

extern const CkCommand ck_rocprof_setup, ck_rocprof_run, ck_rocprof_analyze, ck_rocprof_compare,
    ck_rocprof_list, ck_rocprof_clean, ck_rocprof_status;

/* Works outside a project too. `places` starts out zeroed. */
bool ck_rocprof_places(CkContext *context, CkProfilePlaces *places, GError **error);
/* The same, but fails when there is no workload folder to be had. */
bool ck_rocprof_places_with_workloads(CkContext *context, CkProfilePlaces *places, GError **error);

/* On the host, the container that the build tree is from; else NULL. The caller frees it. */
char *ck_rocprof_build_container(CkContext *context);

/* The names of the saved profiles, for the shell's completion. Never NULL. */
GPtrArray *ck_rocprof_profile_names(CkContext *context);

/* The operands, less the numbers that continue a list as in `-k 1 2`. Of borrowed strings. */
GPtrArray *ck_rocprof_operands(const CkContext *context);
/* Copies of the option's values and of the numbers that follow them; "1,2" counts as two. */
GPtrArray *ck_rocprof_list_values(const CkContext *context, const char *option);
