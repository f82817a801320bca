/* Merges library logic files: for each size, the fastest solution that any of them has. */
#pragma once

#include "base/error.h"
#include "tune/logic/merge_options.h"
#include "tune/logic/merge_summary.h"

/* `inputs` (strings) are logic files or folders, in order. A folder stands for its 3_LibraryLogic,
 * else for its own YAML files, else for its subfolders; one that gives nothing is an error.
 * `output` is a folder, made if need be, that gets a file for each architecture and problem type;
 * or, ending in .yaml, the one file to write. Nothing is written unless every input is sound. */
CkMergeSummary *ck_merge(const GPtrArray *inputs, const char *output, const CkMergeOptions *options,
                         GError **error);

/* Whether the file is whole, valid library logic; the error says where it is not. */
bool ck_merge_check_file(const char *path, GError **error);
