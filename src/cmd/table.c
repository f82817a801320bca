#include "cmd/table.h"

/* CMakeLists.txt makes a ck-NAME link for each ck_cmd_NAME here. The first has all the
 * others as its subcommands. */
static const CkCommand *const commands[] = {
    &ck_cmd_docker,
    &ck_cmd_configure,
    &ck_cmd_build,
    &ck_cmd_test,
    &ck_cmd_run,
    &ck_cmd_clean,

    &ck_cmd_start,
    &ck_cmd_stop,
    &ck_cmd_status,
    &ck_cmd_shell,
    &ck_cmd_exec,
    &ck_cmd_logs,
    &ck_cmd_doctor,
    &ck_cmd_gpus,
    &ck_cmd_bench,
    &ck_cmd_rocprof,
    &ck_cmd_build_analysis,
    &ck_cmd_kernels,
    &ck_cmd_tune,
    &ck_internal_launch,
    &ck_internal_trace_compile,
    &ck_internal_tune_task,
    &ck_internal_supervise,
    &ck_internal_serve,
    &ck_internal_complete,
    &ck_internal_generate,
    &ck_internal_bench_runner,
    &ck_internal_wrap_test,
    &ck_internal_guard_tests,
    NULL,
};

#define COMMANDS(...)          \
    (const CkCommand *const[]) \
    {                          \
        __VA_ARGS__, NULL      \
    }

static const CkJob jobs[] = {
    {"Develop", COMMANDS(&ck_cmd_configure, &ck_cmd_build, &ck_cmd_test, &ck_cmd_run, &ck_cmd_logs,
                         &ck_cmd_clean)},
    {"Measure", COMMANDS(&ck_cmd_kernels, &ck_cmd_bench, &ck_cmd_rocprof, &ck_cmd_build_analysis)},
    {"Tune", COMMANDS(&ck_cmd_tune)},
    {"Container", COMMANDS(&ck_cmd_docker, &ck_cmd_start, &ck_cmd_shell, &ck_cmd_exec,
                           &ck_cmd_status, &ck_cmd_stop)},
    {"Machine", COMMANDS(&ck_cmd_doctor, &ck_cmd_gpus)},
    {0},
};

const CkCommand ck_cmd_docker = {
    .name = "docker",
    .summary = "Run any other command in this checkout's container",
    .details = "The container starts on demand, on Docker or Podman. --name picks another one.\n"
               "\n"
               "Examples:\n"
               "  ck docker build test_gemm\n"
               "  ck docker test test_gemm --gtest_filter='*Fp16*'",
    .subcommands = commands + 1,
};

const CkCommand *ck_command_table(void)
{
    static const CkCommand ck = {
        .name = "ck",
        .summary = "Containers, builds, tests, profiles and tuning for GPU kernel developers",
        .subcommands = commands,
        .jobs = jobs,
    };
    return &ck;
}
