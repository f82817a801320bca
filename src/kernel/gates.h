/* The checks of `ck kernels`. Each fails with CK_STATUS_CHECK_FAILED, also when it cannot judge. */
#pragma once

#include "kernel/pairing.h"

/* Fails when some of the set's GPU code could not be read. With `gpu_is_named`, a fallback for GPUs
 * that it was not built for does not count. */
bool ck_gate_check_read(const CkKernelSet *set, bool gpu_is_named, GError **error);

/* `rows` are of CkKernelRow. */
bool ck_gate_check_spills(const GArray *rows, GError **error);
bool ck_gate_check_unchanged(const GArray *rows, GError **error);
