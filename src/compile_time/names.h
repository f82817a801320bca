/* What the names in and of traces mean. */
#pragma once

#include <stdbool.h>

/* The template that an instantiation comes from: its name up to the first list of arguments, less
 * a leading "ck::". The caller frees it. */
char *ck_template_family(const char *name);

/* Whether the file is named as clang and ck name the trace of a device pass. */
bool ck_time_trace_is_named_as_device(const char *path);

/* Plain or gzipped. */
bool ck_time_trace_is_named_as_json(const char *path);
