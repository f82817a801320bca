/* Which GPU languages a project seems to use, from the words in its top CMakeLists.txt and in
 * cmake/. That decides only what is offered to CMake by default. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool mentions_hip;
    bool mentions_cuda;
    bool enables_hip;   /* as a language of CMake's, perhaps under a condition */
    bool requires_hip;  /* in project() */
    bool requires_cuda; /* likewise */
} CkLanguages;

CkLanguages ck_languages_of_project(const char *root);
