/* What a file is, going by its name. */
#pragma once

#include <stdbool.h>

/* Whether the last part of `path` matches one of the blank-separated `patterns`, in any case. */
bool ck_file_name_matches(const char *path, const char *patterns);

#define CK_SOURCE_PATTERNS "*.c *.cc *.cpp *.cxx *.c++ *.cu *.hip *.cl"
#define CK_HEADER_PATTERNS "*.h *.hh *.hpp *.hxx *.h++ *.cuh *.inc *.inl *.ipp *.tpp *.tcc"

bool ck_file_is_source(const char *path);
bool ck_file_is_header(const char *path);
/* Either of those. */
bool ck_file_is_code(const char *path);
bool ck_file_is_cmake_code(const char *path);
bool ck_file_is_script(const char *path);

bool ck_dir_is_build_tree(const char *dir);

/* Documentation, and the files of editors, CI and other tools, in the project at `root`. */
bool ck_file_is_bystander(const char *path, const char *root);
