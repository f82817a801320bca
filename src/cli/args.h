/* A parsed command line. Options and operands mix freely, `--opt value`, `--opt=value` and
 * `-jVALUE` all work, and the last repeat wins. Strings are borrowed from argv. */
#pragma once

#include "cli/command.h"

#include <stdint.h>

typedef struct {
    GPtrArray *operands; /* of const char, those after `--` included */
    guint before_dashes; /* how many operands stand before `--`; all when there is none */
    GPtrArray *options;  /* of const CkOption: what the command accepts */
    GArray *given;       /* private */
} CkArgs;

/* `arguments` follow the command's name, and end with NULL. With --help, operands are not counted.
 */
CkArgs *ck_args_parse(const CkCommand *command, const char *const *arguments, GError **error);
void ck_args_free(CkArgs *args);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkArgs, ck_args_free)

/* Whether the command has such an option. Asking about one that it lacks is a bug, and aborts. */
bool ck_args_accepts(const CkArgs *args, const char *name);

bool ck_args_has(const CkArgs *args, const char *name);
/* NULL when it was not given, or given without its optional value. */
const char *ck_args_value(const CkArgs *args, const char *name);
/* Every value of a repeated option, in order. The caller frees the array. */
GPtrArray *ck_args_values(const CkArgs *args, const char *name);
/* NULL past the last. */
const char *ck_args_operand(const CkArgs *args, guint index);

/* These leave `*number` alone when the option was not given. */
bool ck_args_int(const CkArgs *args, const char *name, int64_t min, int64_t max, int64_t *number,
                 GError **error);
bool ck_args_double(const CkArgs *args, const char *name, double min, double *number,
                    GError **error);
/* The index of the value among the option's `choices`. */
bool ck_args_choice(const CkArgs *args, const char *name, int *index, GError **error);
/* For when other options narrow them. `choices` end with NULL. */
bool ck_args_choice_among(const CkArgs *args, const char *name, const char *const *choices,
                          int *index, GError **error);

/* Those that help shows, as "--jobs". Of strings. */
GPtrArray *ck_args_long_options(const CkArgs *args);
/* Fails, with the nearest of the `known` options. */
bool ck_fail_on_unknown_option(const char *argument, const GPtrArray *known, GError **error);
/* Fails on an option that the command lacks, with the nearest that it has. */
bool ck_args_fail_on_unknown(const CkArgs *args, const char *argument, GError **error);

/* Fails when more than one of the named options was given. */
bool ck_args_exclusive(const CkArgs *args, GError **error, ...) G_GNUC_NULL_TERMINATED;

/* Reads "90", "90s", "1.5h" or "2d"; `what` names its source in the error. */
bool ck_parse_seconds(const char *text, const char *what, double *seconds, GError **error);

/* Reads `text` as a whole number; `what` names its source in the error. */
bool ck_parse_int(const char *text, const char *what, int64_t min, int64_t max, int64_t *number,
                  GError **error);
