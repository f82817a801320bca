/* What the names in and of traces mean. */
#pragma once

#include <stdbool.h>

/* Phases in nvcc's traces. */
#define CK_NVCC_FRONT_END "CUDA C++ Front-End"
#define CK_NVCC_HOST_FRONT_END "cudafe++"
#define CK_NVCC_PTXAS "Total PTXAS Time"

/* Whether this phase is a program that nvcc starts for the host's code. */
bool ck_phase_is_nvcc_host_step(const char *phase);

/* "F<1>" from nvcc's "F [F<1>]". The caller frees it. */
char *ck_nvcc_instantiation_name(const char *detail);

/* The template that an instantiation comes from: its name up to the first list of arguments, less
 * a leading "ck::". The caller frees it. */
char *ck_template_family(const char *name);

/* Whether the file is named as clang and ck name the trace of a device pass. */
bool ck_time_trace_is_named_as_device(const char *path);

/* Plain or gzipped. */
bool ck_time_trace_is_named_as_json(const char *path);
