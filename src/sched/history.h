/* The peak memory and time of each output that a tree has built. The file is a line "ck-history 1"
 * and then lines "BYTES MILLISECONDS whole|part OUTPUT". Lines are appended, the last for an output
 * counts, and a damaged one is skipped: so it stays readable whenever ck is killed. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define CK_HISTORY_MAX_BYTES ((size_t)256 * 1024 * 1024)

/* Starts the OUTPUT of a job that is known only by its command. */
#define CK_HISTORY_COMMAND "command:"

typedef struct {
    uint64_t bytes;
    double seconds;
    bool whole; /* false: no run has finished at this size, so both are lower bounds */
} CkRecord;

typedef struct CkHistory CkHistory;

/* Never NULL. When the file is there but cannot be used, sets `problem`, and gives an empty
 * history that leaves the file alone. */
CkHistory *ck_history_open(const char *path, GError **problem);
void ck_history_free(CkHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkHistory, ck_history_free)

/* NULL for an output that it has never seen. */
const CkRecord *ck_history_find(const CkHistory *history, const char *output);

/* The mean size among the outputs of the same CMake target, else among all; 0 with none. */
uint64_t ck_history_guess(const CkHistory *history, const char *output);

/* The sizes of all outputs, the largest first. Of uint64_t. */
GArray *ck_history_sizes(const CkHistory *history);

/* A record that is not whole never lowers what is known. Fails once if the file cannot be written,
 * and then carries on in memory. */
bool ck_history_record(CkHistory *history, const char *output, CkRecord record, GError **error);
