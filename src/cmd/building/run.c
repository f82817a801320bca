#include "builder/run.h"
#include "base/dry_run.h"
#include "builder/program.h"
#include "cmd/building/options.h"
#include "cmd/gpu_wait.h"
#include "cmd/launcher.h"
#include "tree/debugger.h"

/* Borrowed. A first `--` is only a habit from other tools. */
static GPtrArray *program_arguments(const CkArgs *args)
{
    GPtrArray *arguments = g_ptr_array_new();
    const guint first = g_strcmp0(ck_args_operand(args, 1), "--") == 0 ? 2 : 1;
    for (guint i = first; i < args->operands->len; i++)
        g_ptr_array_add(arguments, args->operands->pdata[i]);
    return arguments;
}

static bool run(CkContext *context, GError **error)
{
    const CkArgs *args = context->args;
    CkTree *tree = ck_context_tree(context, error);
    g_autoptr(GPtrArray) launcher = tree ? ck_cmd_launcher(context, error) : NULL;
    if (!launcher)
        return false;
    ck_cmd_note_outer_root(context);
    const char *target = ck_args_operand(args, 0);
    g_autoptr(GPtrArray) arguments = program_arguments(args);
    g_autofree char *purpose = g_strconcat("run ", target, NULL);
    CkProgramRun request = {
        .arguments = arguments,
        .launcher = launcher,
        .all_gpus = ck_args_has(args, "all-gpus"),
        .gpu.purpose = purpose,
    };
    CkBuildRequest build = {.configure = ck_cmd_configure_request(context)};
    if (!ck_cmd_gpu_wait(context, &request.gpu.wait_seconds, error) ||
        !ck_cmd_ninja_request(context, !ck_dry_run(), &build.ninja, error))
        return false;

    g_autofree char *program = ck_builder_make_program(tree, &build, target, error);
    if (!program)
        return false;
    g_autoptr(GPtrArray) debugger = NULL;
    if (ck_args_has(args, "gdb") && !(debugger = ck_tree_debugger(tree, error)))
        return false;
    request.program = program;
    request.debugger = debugger;
    request.ninja = build.ninja;
    return ck_program_run(tree, &request, error);
}

static const CkOption options[] = {
    {"gdb", .help = "Start it in rocgdb, cuda-gdb or gdb"},
    CK_LAUNCHER_OPTION,
    CK_ALL_GPUS_OPTION,
    CK_NINJA_OPTIONS,
    CK_BUILD_DIR_OPTION,
    CK_PRESET_OPTION,
    {0},
};

const CkCommand ck_cmd_run = {
    .name = "run",
    .operands = "TARGET [ARG...]",
    .summary = "Build a program, and run it on a free GPU",
    .details = "Options go before TARGET; all after it is the program's. It runs in this\n"
               "folder, and its status is ck's.\n"
               "\n"
               "Examples:\n"
               "  ck run example_gemm_xdl_fp16 1 2 1\n"
               "  ck run --gdb example_gemm_xdl_fp16\n"
               "  ck run --launcher 'srun -p gpu --gpus 1' example_gemm_xdl_fp16",
    .options = options,
    .flags = CK_RUNS_IN_TREE | CK_RUNS_PROGRAMS | CK_TAKES_DRY_RUN,
    .completes = CK_COMPLETE_TARGETS,
    .options_end_after = 1,
    .run = run,
};
