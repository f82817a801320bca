/* The parts of a report, as users name them: "12", "12.2", "12.2.3" or "lds". */
#pragma once

#include "base/error.h"

enum {
    CK_BLOCK_ANY = -1,
    CK_BLOCK_DISPATCHES = 0,
    CK_BLOCK_SYSTEM = 1,
    CK_BLOCK_SPEED_OF_LIGHT = 2,
    CK_BLOCK_ROOFLINE = 4,
    CK_BLOCK_LDS = 12,
    CK_BLOCK_RECORDED = 99, /* ck's own, far from the vendor's numbers */
};

/* Each part may be CK_BLOCK_ANY, and then so are those after it. */
typedef struct {
    int block, table, row;
} CkMetricId;

/* `names` are strings, which may be lists with commas. "all" is CK_BLOCK_ANY. Of CkMetricId. */
GArray *ck_blocks_parse(const GPtrArray *names, GError **error);
/* The names of hardware stand for the numbers that it has on AMD's gfx9 GPUs. Fails for such a name
 * when `arch` is another of AMD's. `arch` may be NULL. */
bool ck_blocks_check_names(const GPtrArray *names, const char *arch, GError **error);
bool ck_blocks_are_numbered_otherwise(const char *arch);
char *ck_metric_id_text(CkMetricId id);

/* Whether one holds the other. */
bool ck_metric_ids_overlap(CkMetricId a, CkMetricId b);
/* Whether `id` overlaps any of `blocks`. */
bool ck_blocks_include(const GArray *blocks, CkMetricId id);
/* Whether this block was asked for by itself, and not just by "all". */
bool ck_blocks_name(const GArray *blocks, int block);
