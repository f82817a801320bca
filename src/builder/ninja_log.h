/* .ninja_log: how long jobs took, and keeping ninja from trusting what a failed or killed job left
 * behind. Ninja takes an output as good if it is newer than its inputs and the log has its command,
 * however old that entry is. */
#pragma once

#include "sched/history.h"
#include "tree/tree.h"

#include <sys/stat.h>

typedef struct {
    gint64 start_ms; /* from the start of that run of ninja */
    gint64 end_ms;
    gint64 mtime; /* 0 for an output that is missing, or is marked to be made again */
} CkLogEntry;

/* When a file was last changed: in nanoseconds, as ninja has it, or -1 for a missing one. */
gint64 ck_ninja_mtime(const char *build_dir, const char *name);

/* Output -> CkLogEntry. Empty when the log cannot be read. */
GHashTable *ck_ninja_log_read(const char *build_dir);

/* What the job took when it last succeeded; negative when that is unknown. The history comes first,
 * since ninja counts a wait for memory too. */
double ck_ninja_log_seconds(GHashTable *log, const CkHistory *history, const char *output);

/* Has ninja make `outputs` (strings) again. Each is among `entries`, from ck_ninja_log_read. */
bool ck_ninja_log_mark(const CkTree *tree, GHashTable *entries, const GPtrArray *outputs,
                       GError **error);

/* For taking back the marks that follow. All zero where there is no log. */
struct stat ck_ninja_log_stat(const CkTree *tree);
void ck_ninja_log_take_back(const CkTree *tree, const struct stat *before);

/* Call before ninja starts. Leaves a note in the tree, which outlives a killed ck. */
bool ck_ninja_log_begin(const CkTree *tree, GError **error);

/* Call when all jobs have gone. Unless ninja `succeeded`, marks in its log each output that was
 * written since the note but not finished. Does nothing where there is no note. */
bool ck_ninja_log_end(const CkTree *tree, bool succeeded, GError **error);
