/* NVIDIA's tools demangle in a style of their own. */
#pragma once

/* A demangled name as GNU's demangler would spell it, as far as a short name shows:
 * "f<(bool)1, <unnamed>::g()::[lambda(int) (instance 2)]>" becomes
 * "f<true, (anonymous namespace)::g()::{lambda(int)#2}>". The caller frees it. */
char *ck_name_in_gnu_style(const char *name);
