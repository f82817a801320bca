/* What `ck test` and the wrappers of its tests tell each other, through the scratch folder. */
#pragma once

#include "testing/gtest_filter.h"

typedef struct {
    char *build_dir;
    char *configuration;  /* may be NULL */
    GPtrArray *arguments; /* of strings, to go after each test's own */
    GPtrArray *fixtures;  /* keys of the tests that get no arguments */
    GPtrArray *launcher;  /* of strings, to go in front of each test */
    GPtrArray *debugger;  /* of strings, to go between that and the `shown` test */

    GPtrArray *gpu_masks; /* for each GPU to share out, CkProc's `env` that pins it, as lines */
    GPtrArray *unpinned;  /* keys of the tests that see every GPU */
    char *own_masks;      /* ck_gpu_masks_text in ck itself */

    char *shown;           /* key of the test whose output appears as it comes; may be NULL */
    int shown_fds[2];      /* inherited: where its stdout and stderr go */
    bool judged_by_status; /* ctest has no need of that test's output */
} CkWrapperRequest;

CkWrapperRequest *ck_wrapper_request_new(void);
void ck_wrapper_request_free(CkWrapperRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkWrapperRequest, ck_wrapper_request_free)
bool ck_wrapper_request_save(const CkWrapperRequest *request, const char *scratch, GError **error);
CkWrapperRequest *ck_wrapper_request_load(const char *scratch, GError **error);

/* What ctest does not say of a test's last run. */
typedef struct {
    bool not_started;
    int status; /* as a shell reports it */
    double seconds;
    CkFilterEffect effect;
    char *filter; /* may be NULL */
} CkWrapperReport;

void ck_wrapper_report_clear(CkWrapperReport *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkWrapperReport, ck_wrapper_report_clear)
bool ck_wrapper_report_save(const CkWrapperReport *report, const char *scratch, const char *key,
                            GError **error);
/* {0} for a test whose wrapper never got to its end. */
CkWrapperReport ck_wrapper_report_load(const char *scratch, const char *key);

/* The variables that hide GPUs, with their values in this process. */
char *ck_gpu_masks_text(void);
