/* Text from and for people. Returned strings are the caller's unless const. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* An environment variable; NULL when it is unset or empty. */
const char *ck_getenv(const char *name);

/* Valid UTF-8 with each control character, line breaks too, replaced by U+FFFD (tab: a space). */
char *ck_printable(const char *text);
/* Terminal columns that the text takes once it is made printable. */
size_t ck_text_width(const char *text);
/* The text made printable, and cut in the middle, with an ellipsis, to at most `width` columns. */
char *ck_ellipsize(const char *text, size_t width);

char *ck_format_bytes(uint64_t bytes);   /* "512 B", "1.5 GiB" */
char *ck_format_seconds(double seconds); /* "840 ns", "1.25 ms", "12.3 s", "4 min 05 s" */
char *ck_format_count(uint64_t count);   /* "12,345" */
const char *ck_plural(uint64_t count);   /* "" or "s" */

/* Writes a finite `value` to `digits` so that it reads back the same, and returns `digits`. */
const char *ck_format_exact(char digits[G_ASCII_DTOSTR_BUF_SIZE], double value);

/* "1500M", "1.5 GiB", "4096": binary units. False when it is no size. */
bool ck_parse_bytes(const char *text, uint64_t *bytes);

/* Whether a Perl regular expression matches somewhere in `text`, which need not be UTF-8. */
bool ck_regex_matches(const char *pattern, const char *text);

/* The non-empty, trimmed parts of `text` between any of the `separators`. */
GStrv ck_split_list(const char *text, const char *separators);

/* An array that owns its strings. */
GPtrArray *ck_strings_new(void);
void ck_strings_sort(GPtrArray *strings);
/* Copies of a table's keys, sorted. */
GPtrArray *ck_strings_of_keys(GHashTable *table);
bool ck_strings_contain(const GPtrArray *strings, const char *text);
/* Adds a copy, unless the text is there already. */
void ck_strings_add_once(GPtrArray *strings, const char *text);
void ck_strings_addf(GPtrArray *strings, const char *format, ...) G_GNUC_PRINTF(2, 3);
char *ck_strings_join(const GPtrArray *strings, const char *separator);

/* Adds "Did you mean ...?" to `error` when some of `names` (strings) are close to `wrong`. */
void ck_error_suggest(GError **error, const char *wrong, const GPtrArray *names);

/* The first `length` hexadecimal digits of a hash of `count` texts, of which any may be NULL. */
char *ck_text_hash(const char *const *texts, size_t count, size_t length);
