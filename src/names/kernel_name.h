/* Kernel names for people. Each function takes a name mangled or demangled, with or without a
 * profiler's suffix (".kd", " [clone .kd]", " (.kd)"). Results are the caller's, for display only,
 * and as unprintable as the input. */
#pragma once

#include <glib.h>

/* "void ck::gemm<float, 256>(float*)". A symbol that cannot be demangled stays as it is. */
char *ck_name_full(const char *name);

/* "gemm": no namespace, template arguments or parameters. */
char *ck_name_base(const char *name);

/* "gemm<float, 256>": the same with all template arguments, whichever tool demangled them. */
char *ck_name_outline(const char *name);

/* One short name for each of `names` (strings), in their order. Different kernels get different
 * ones, and repeats the same. A name that is short enough keeps all its template arguments, as in
 * "gemm<float, 256>". A longer one keeps the first that set it apart from the other instances in
 * `names`, as in "gemm<Grid<…, 256, …>, true>". So shorten together what is shown together. */
GPtrArray *ck_names_shorten(const GPtrArray *names);
