/* NVIDIA's reports have formats of their own, which only its tools can export. */
#pragma once

#include "profile/read/trace_files.h"

/* Paths of programs; NULL for one that is not installed. */
typedef struct {
    const char *nsys, *ncu;
} CkExporters;

/* If `file` is a report, makes it stand for an export, which lasts as long as it does. Without the
 * exporter, the error has the command to run elsewhere. */
bool ck_trace_file_export(CkTraceFile *file, const CkExporters *exporters, GError **error);
