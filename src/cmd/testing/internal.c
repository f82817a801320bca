/* The two processes of ck's own in a run of tests: ck, the guard, ctest, the wrapper, the test. */
#include "cmd/table.h"
#include "testing/ctest.h"
#include "testing/guard.h"
#include "testing/wrapper.h"

static GPtrArray *operands_from(const CkArgs *args, guint first)
{
    GPtrArray *operands = g_ptr_array_new();
    for (guint i = first; i < args->operands->len; i++)
        g_ptr_array_add(operands, args->operands->pdata[i]);
    return operands;
}

static bool run_wrapper(CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    g_autoptr(GPtrArray) command = operands_from(args, 2);
    return ck_test_wrap(ck_args_operand(args, 0), ck_args_operand(args, 1), command, error);
}

static bool run_guard(CkContext *context, GError **error)
{
    g_autoptr(GPtrArray) command = operands_from(context->args, 1);
    return ck_guard_run(ck_args_operand(context->args, 0), command, error);
}

const CkCommand ck_internal_wrap_test = {
    .name = CK_WRAPPER_COMMAND,
    .operands = "SCRATCH NAME PROGRAM [ARG...]",
    .summary = "Run one test for ctest",
    .flags = CK_HIDDEN,
    .options_end_after = 1,
    .run = run_wrapper,
};

const CkCommand ck_internal_guard_tests = {
    .name = CK_GUARD_COMMAND,
    .operands = "SCRATCH CTEST [ARG...]",
    .summary = "Run ctest, and kill all that its tests leave",
    .flags = CK_HIDDEN,
    .options_end_after = 1,
    .run = run_guard,
};
