#include "profile/read/rocprof_rows.h"

#include <math.h>

/* As a share of the duration. */
#define LARGEST_ROUNDING 0.01
/* Two timestamps that are both multiples of this were rounded, and then written out in full. */
#define ROUND_TIMESTAMP 100000000

CkDispatchColumns ck_dispatch_columns_keep(CkCsv *csv)
{
    return (CkDispatchColumns){
        .id = ck_csv_keep_titled(csv, "Dispatch_ID"),
        .name = ck_csv_keep_titled(csv, "Kernel_Name"),
        .grid = ck_csv_keep_titled(csv, "Grid_Size"),
        .workgroup = ck_csv_keep_titled(csv, "Workgroup_Size"),
        .start = ck_csv_keep_titled(csv, "Start_Timestamp"),
        .end = ck_csv_keep_titled(csv, "End_Timestamp"),
    };
}

static bool parse_whole(const char *text, uint64_t *number)
{
    const char *digit = text;
    for (*number = 0; g_ascii_isdigit(*digit); digit++)
        *number = *number * 10 + (uint64_t)(*digit - '0');
    return (!*digit || g_str_equal(digit, ".0")) && digit > text && digit - text < 20;
}

/* What the last digit of a number such as 1.33867E+15 is worth; 0 for any other. */
static double rounding_step(const char *text)
{
    const char *exponent = strpbrk(text, "eE");
    const char *point = strchr(text, '.');
    if (!exponent)
        return 0;
    const double decimals = point && point < exponent ? (double)(exponent - point - 1) : 0;
    return pow(10, g_ascii_strtod(exponent + 1, NULL) - decimals);
}

bool ck_dispatch_columns_duration(const CkDispatchColumns *columns, const CkCsv *csv,
                                  double *duration, GError **error)
{
    /* Timestamps pass 2^53, where a double would lose nanoseconds. */
    uint64_t whole_start = 0;
    uint64_t whole_end = 0;
    if (parse_whole(ck_csv_field(csv, columns->start), &whole_start) &&
        parse_whole(ck_csv_field(csv, columns->end), &whole_end)) {
        const bool rounded = whole_start > (uint64_t)10000 * ROUND_TIMESTAMP &&
                             whole_start % ROUND_TIMESTAMP == 0 && whole_end % ROUND_TIMESTAMP == 0;
        *duration = rounded ? CK_DURATION_ROUNDED : (double)(int64_t)(whole_end - whole_start);
        return true;
    }
    double start = 0;
    double end = 0;
    if (!ck_csv_number(csv, columns->start, &start, error) ||
        !ck_csv_number(csv, columns->end, &end, error))
        return false;
    *duration = isfinite(end - start) ? end - start : NAN;
    /* Trailing zeros are dropped, so the finer of the two tells. */
    const double step = fmin(rounding_step(ck_csv_field(csv, columns->start)),
                             rounding_step(ck_csv_field(csv, columns->end)));
    if (step > 1 && step > LARGEST_ROUNDING * *duration)
        *duration = CK_DURATION_ROUNDED;
    return true;
}

bool ck_dispatch_columns_read(const CkDispatchColumns *columns, const CkCsv *csv,
                              CkDispatches *dispatches, CkDispatch *dispatch, GError **error)
{
    double id = 0;
    double grid = 0;
    double workgroup = 0;
    if (!ck_csv_number(csv, columns->id, &id, error) ||
        !ck_csv_number(csv, columns->grid, &grid, error) ||
        !ck_csv_number(csv, columns->workgroup, &workgroup, error))
        return false;
    dispatch->id = fabs(id) < 1e18 ? (int64_t)id : dispatches->rows->len;
    dispatch->grid = isfinite(grid) ? grid : 0;
    dispatch->shape = ck_shape_of_threads((double[]){grid, 1, 1}, (double[]){workgroup, 1, 1});
    dispatch->kernel = ck_dispatches_kernel(dispatches, ck_csv_field(csv, columns->name));
    return ck_dispatch_columns_duration(columns, csv, &dispatch->duration, error);
}
