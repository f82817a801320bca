/* Numbers as locales spell them: 1,234.5 or 1.234,5 or 1 234,5 or 1'234.5 or 12,34,567.8. */
#pragma once

#include <stdbool.h>

/* `decimal_mark` is '.' or ','. False unless all of `text` is a number with that mark. */
bool ck_number_parse(const char *text, char decimal_mark, double *number);

/* The one mark with which `text` is a number; 0 when it is one with both, or with neither. */
char ck_number_decimal_mark(const char *text);
