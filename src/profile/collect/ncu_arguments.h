/* The user's own arguments for Nsight Compute, by what they bear on. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Each is of borrowed strings. */
typedef struct {
    GPtrArray *metrics;      /* the values of --metrics, which ncu takes only once */
    GPtrArray *for_counters; /* the others that choose what to collect */
    GPtrArray *for_both;     /* the rest, which may bear on times too */
} CkNcuArguments;

CkNcuArguments ck_ncu_arguments_sort(const GPtrArray *arguments);
void ck_ncu_arguments_clear(CkNcuArguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkNcuArguments, ck_ncu_arguments_clear)

/* Whether `argument` is `option`, with or without "=VALUE". */
bool ck_ncu_is_option(const char *argument, const char *option);
