/* C++ symbols as people read them. For display only: demanglers differ in spelling and in what
 * they can read, so match on the mangled name where there is one. */
#pragma once

#include <stddef.h>

/* Longer symbols, and those that expand further, count as unreadable. Real ones reach 3 KB. */
#define CK_DEMANGLE_MAX_SYMBOL ((size_t)16 * 1024)
#define CK_DEMANGLE_MAX_TEXT ((size_t)1024 * 1024)

typedef enum {
    CK_DEMANGLE_SIGNATURE, /* "void ns::k<int>(int*)" */
    CK_DEMANGLE_NAME,      /* "ns::k<int>" */
} CkDemangleForm;

/* NULL when `symbol` is not mangled, or is unreadable. The caller frees it. */
char *ck_name_demangle(const char *symbol, CkDemangleForm form);

/* `symbol` past the prefix that nvcc gives what is static under separate compilation. Borrowed. */
const char *ck_name_without_module(const char *symbol);
