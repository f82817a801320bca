/* Every command. Each is defined in the file of its name. */
#pragma once

#include "cli/context.h"

extern const CkCommand ck_cmd_docker, ck_cmd_configure, ck_cmd_build, ck_cmd_test, ck_cmd_run,
    ck_cmd_clean, ck_cmd_start, ck_cmd_stop, ck_cmd_status, ck_cmd_shell, ck_cmd_exec, ck_cmd_logs,
    ck_cmd_doctor, ck_cmd_gpus, ck_cmd_bench, ck_cmd_rocprof, ck_cmd_build_analysis, ck_cmd_kernels,
    ck_cmd_tune;

/* Run by ck itself, by an engine, by the shell's completion or by the installer. */
extern const CkCommand ck_internal_launch, ck_internal_trace_compile, ck_internal_tune_task,
    ck_internal_supervise, ck_internal_serve, ck_internal_complete, ck_internal_generate,
    ck_internal_bench_runner, ck_internal_wrap_test, ck_internal_guard_tests;

/* `ck` itself: the group of all commands. */
const CkCommand *ck_command_table(void);
