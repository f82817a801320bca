/* Lists of CMake variables, each written as after -D: "NAME=value" or "NAME:TYPE=value". */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The value that the last of `defines` (may be NULL) gives `name`, borrowed; or NULL. */
const char *ck_defines_lookup(const GPtrArray *defines, const char *name);

/* Each replaces any earlier one of the same name. */
void ck_defines_add(GPtrArray *defines, const char *define);
void ck_defines_set(GPtrArray *defines, const char *name, const char *value);
void ck_defines_add_all(GPtrArray *defines, const GPtrArray *more);

void ck_defines_remove(GPtrArray *defines, const char *name);

/* The caller frees it. */
char *ck_define_name(const char *define);
const char *ck_define_value(const char *define);

/* As CMake's if() judges a constant. NULL is false. */
bool ck_cmake_is_true(const char *value);
