/* Finds the kernels in objects, archives, shared libraries, programs, bundles, fat binaries, code
 * objects and cubins. */
#pragma once

#include "format/bytes.h"
#include "kernel/kernel.h"

/* The largest input from a pipe. Files are mapped, and may have any size. */
#define CK_SCAN_MAX_PIPED_BYTES ((size_t)2 * 1024 * 1024 * 1024)

/* The whole of a file or pipe, or NULL. */
GBytes *ck_scan_load(const char *path, GError **error);

/* Whether it starts as one of those kinds of file does. */
bool ck_scan_recognises(GBytes *contents);

typedef struct CkScan CkScan;

CkScan *ck_scan_new(void);
void ck_scan_free(CkScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkScan, ck_scan_free)

/* Locates the GPU code in one file, which errors and kernels call `name`. */
bool ck_scan_add(CkScan *scan, const char *name, GBytes *contents, GError **error);

/* Reads all that was located, on several threads. Gives the kernels in file order, or NULL. */
CkKernelSet *ck_scan_finish(CkScan *scan, GError **error);

/* All of that, for the files at `paths`. */
CkKernelSet *ck_scan_files(const GPtrArray *paths, GError **error);

/* The code object or cubin of a kernel that has a `container`, or NULL. */
GBytes *ck_scan_extract(const CkKernel *kernel, GError **error);
