/* A pipe that several programs write their time traces to, one after another. Given as the path of
 * a trace, it keeps one pass from overwriting another's. */
#pragma once

#include "base/error.h"

typedef struct CkTracePipe CkTracePipe;

/* The traces become FOLDER/STEM-1.json, STEM-2.json and so on. */
CkTracePipe *ck_trace_pipe_open(const char *folder, const char *stem, GError **error);
void ck_trace_pipe_free(CkTracePipe *pipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkTracePipe, ck_trace_pipe_free)

/* What a child opens to write to it. Borrowed. */
const char *ck_trace_pipe_path(const CkTracePipe *pipe);
/* Call once the writers have exited. Fails if a trace could not be written. */
bool ck_trace_pipe_finish(CkTracePipe *pipe, GError **error);
guint ck_trace_pipe_count(const CkTracePipe *pipe);
/* The file of one trace, counted from 1. */
char *ck_trace_pipe_file(const CkTracePipe *pipe, guint number);
