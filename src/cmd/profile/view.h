/* What `analyze` and `compare` share: their options, and the pieces of their reports. */
#pragma once

#include "cli/context.h"
#include "cli/report.h"
#include "profile/analysis.h"

/* clang-format off */
#define CK_ROCPROF_VIEW_OPTIONS                                                                    \
    {"block", "BLOCK...", "Blocks, tables or metrics, as with the operands", .letter = 'b'},       \
    {"kernel", "KERNEL...", "Only these kernels: a number in the table, or part of a name",        \
     .letter = 'k'},                                                                               \
    {"dispatch", "ID...", "Only these dispatches: 4, 4-7 or '>4'", .letter = 'd'},                 \
    {"metric", "NAME", "Only this metric or recorded counter; may be repeated", .letter = 'm'},    \
    {"normal-unit", "UNIT", "Counts per_kernel, per_wave, per_cycle or per_second", .letter = 'n',\
     .choices = ck_normalization_names},                                                           \
    {"defs", "DIR", "rocprof-compute's metric definitions for the run's architecture",             \
     .completes = CK_COMPLETE_FOLDERS},                                                            \
    {"top", "N", .help = "Show this many kernels (default: 10; 0 for all)"},                       \
    {"csv", .help = "Print every value as CSV"},                                                   \
    {"html", "FILE", "Also write the report as a web page", .completes = CK_COMPLETE_FILES, .is_result = true}

#define CK_ROCPROF_BLOCK_HELP                                                                      \
    "BLOCK is a block (12), a table (12.2), a metric (12.2.3), all, or a name:\n"                  \
    "   0 dispatches   1 system    2 sol      3 memory   5 cp    6 spi   7 wavefront\n"            \
    "  10 mix         11 compute  12 lds     13 icache  14 sl1d  15 ta  16 l1\n"                   \
    "  17 l2          18 l2-channels              99 counters\n"                                                            \
    "The default is lds on AMD GPUs and all on NVIDIA's.\n"
/* clang-format on */

typedef struct {
    CkProfilePlaces places;
    GPtrArray *names; /* of the profiles, as given */
    CkAnalysisRequest request;
    guint top;
    bool csv;
    const char *html; /* may be NULL */
} CkRocprofView;

/* The first `count` operands name profiles, and the rest blocks. `view` starts out zeroed. */
bool ck_rocprof_view_parse(CkContext *context, guint count, CkRocprofView *view, GError **error);
void ck_rocprof_view_clear(CkRocprofView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkRocprofView, ck_rocprof_view_clear)

bool ck_rocprof_view_save_html(const CkRocprofView *view, const CkReport *report, GError **error);

/* Tells what is doubtful or missing in the profile. */
void ck_rocprof_warn(const CkAnalysis *analysis);

/* "MI300X (gfx942), 70 dispatches of 16 kernels", and the commit if that was recorded. */
char *ck_rocprof_describe(const CkWorkload *workload);

/* Each adds a cell, which is blank for NAN. */
CkCell *ck_rocprof_value_cell(CkTable *table, double value);
CkCell *ck_rocprof_time_cell(CkTable *table, double nanoseconds);
CkCell *ck_rocprof_kernel_cell(CkTable *table, const char *short_name, const char *name);
/* "128×128 of 32×8": the workgroups, and the threads of each. The caller frees it. */
char *ck_rocprof_describe_shape(const CkHotKernel *launches);
void ck_rocprof_id_cell(CkTable *table, CkMetricId id);
