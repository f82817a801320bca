/* `ck tune split` and `ck tune merge`, and what `ck tune run` shares with them. */
#pragma once

#include "cli/context.h"
#include "cli/json/tune_files.h"
#include "cli/report.h"
#include "tune/logic/merge.h"
#include "tune/split/split.h"

extern const CkCommand ck_tune_split, ck_tune_merge;

/* Entries for a list of CkOption. */
// clang-format off
#define CK_SPLIT_OPTIONS \
    {.name = "task-size", .value = "N", .help = "Entries of ProblemSizes in each task (default: 10)"}, \
    {.name = "tasks", .value = "N", .help = "Make N tasks of about equal cost instead"}, \
    {.name = "split-by", .value = "WHAT", .choices = ck_split_way_names, \
     .help = "sizes (default), or with --tasks, kernels: each is compiled once"}
#define CK_MERGE_OPTIONS \
    {.name = "force", .help = "Let a later row replace an earlier one even when it is slower"}, \
    {.name = "no-trim", .help = "Keep the leading dimensions in sizes"}, \
    {.name = "tags", .help = "Keep a row for each kind of solution that a size has"}, \
    {.name = "notrim"}, \
    {.name = "add_solution_tags"}, \
    {.name = "force_merge", .value = "BOOL"}
// clang-format on

/* Each leaves a field alone when its option was not given. */
bool ck_split_options_read(const CkArgs *args, CkSplitOptions *options, GError **error);
bool ck_merge_options_read(const CkArgs *args, CkMergeOptions *options, GError **error);

/* Says so when a split by kernels would save much. `where` ends the advice. */
void ck_split_suggest(const CkSplitPlan *plan, const CkSplitOptions *options, const char *where);

/* Adds the summary, warnings included, to a report. */
void ck_merge_summary_report(const CkMergeSummary *summary, CkReport *report);
