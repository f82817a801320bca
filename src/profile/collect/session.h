/* What the profilers' drivers share: the GPU, the log and the progress. */
#pragma once

#include "profile/collect/collect.h"
#include "profile/collect/gpus.h"

#define CK_PROFILER_LOG "profiler.log"

typedef struct {
    const CkProfiler *profiler;
    const CkCollection *collection;
    const char *dir;
    CkProfileGpus gpus; /* taken by the first run, and held for the others */
} CkProfileSession;

void ck_profile_session_clear(CkProfileSession *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkProfileSession, ck_profile_session_clear)

typedef struct {
    const char *title;  /* "Collecting counters" */
    const char *log;    /* a name in the session's folder */
    const char *marker; /* the log has a line with this for each... */
    const char *unit;   /* ..."pass" or "launch" */
    /* The profiler was told to write the log, so its own output is only the program's. */
    bool logs_itself;
} CkProfileStep;

/* Runs the profiler's command `proc`. A failure quotes the end of the log. */
bool ck_profile_session_run(CkProfileSession *session, const CkProfileStep *step, CkProc *proc,
                            GError **error);
CkGpuSharing ck_profile_session_sharing(const CkProfileSession *session);

bool ck_collection_limits_blocks(const CkCollection *collection);
/* A regular expression that finds any of the collection's kernels. */
char *ck_collection_kernel_regex(const CkCollection *collection);

/* The drivers. */
bool ck_collect_amd(CkProfileSession *session, GError **error);
bool ck_collect_nvidia(CkProfileSession *session, GError **error);
bool ck_collect_trace(CkProfileSession *session, GError **error);
