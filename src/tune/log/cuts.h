/* hipBLASLt writes a command a word at a time, so ranks that share a stream can make a line that
 * looks whole out of two. That shows only later, when the rest of one follows. So calls are held
 * back for as long as such a rest may come. */
#pragma once

#include "tune/log/call.h"

/* After this many calls, the rest of an unfinished command is taken to be lost. */
#define CK_CUTS_MAX_HELD 64
#define CK_CALL_SHOWN_BYTES 600

typedef struct {
    CkCall call;
    CkBlasLibrary library;
    bool is_profile;
    uint64_t line;
    char text[CK_CALL_SHOWN_BYTES + 1];
} CkLoggedCall;

typedef struct {
    GQueue held;               /* of CkLoggedCall */
    size_t unfinished;         /* hipBLASLt's commands */
    bool ends_with_activation; /* older versions leave out an activation of none */
    uint64_t interrupted_line; /* of the latest call, if another began before its end */
} CkCuts;

void ck_cuts_clear(CkCuts *cuts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkCuts, ck_cuts_clear)

/* These take a log's text in its order, and give the held calls that it shows to be damaged a
 * reason. The first takes `logged`, whose whole text is `text`. */
void ck_cuts_add_call(CkCuts *cuts, CkLoggedCall *logged, const char *text, size_t length);
void ck_cuts_add_other_output(CkCuts *cuts, const char *text, size_t length);

/* Before the next call is added: the oldest that need not be held any longer, or NULL. The caller
 * frees it. */
CkLoggedCall *ck_cuts_release(CkCuts *cuts, bool log_has_ended);
